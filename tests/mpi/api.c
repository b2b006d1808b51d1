// Runs on three ranks, and ends them all at the first thing that is wrong. Arguments: DEVICE [FILE]
#include <gridstep_mpi.h>
#include <gridstep_typed.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (condition) break;                                                                                          \
        fprintf(stderr, "rank %d, line %d: %s\n%s\n", rank, __LINE__, #condition, gstep_last_error());                 \
        MPI_Abort(MPI_COMM_WORLD, 1);                                                                                  \
        exit(1);                                                                                                       \
    } while (0)
#define REFUSED(call, words) EXPECT((call) == GSTEP_ERROR_ARGUMENT && strstr(gstep_last_error(), words))

constexpr int RANKS = 3;
constexpr int ROWS = 7;
constexpr int COLUMNS = 5;
constexpr int LONG_COUNT = 5000000;

static int rank;
static bool sends_cuda_memory;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    if (sends_cuda_memory) {
        int (*get_current)(void **);
        *(void **)&get_current = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuCtxGetCurrent");
        void *context;
        EXPECT(!get_current(&context) && context);
    }
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

static void test_messages_around_a_ring(gstep_group *group) {
    int next = (rank + 1) % RANKS, previous = (rank + RANKS - 1) % RANKS;
    GSTEP_SCOPED(host_i32) host = {};
    GSTEP_SCOPED(device_i32) sent = {};
    GSTEP_SCOPED(device_i32) received = {};
    EXPECT(!gstep_new(&host, nullptr, LONG_COUNT) && !gstep_new(&sent, gstep_group_device(group), LONG_COUNT) &&
           !gstep_new(&received, gstep_group_device(group), LONG_COUNT));
    for (int i = 0; i < LONG_COUNT; i++) host.at[i] = RANKS * i + rank;
    EXPECT(!gstep_copy(sent, host));
    EXPECT(!gstep_group_exchange(group, gstep_some(sent, 2, LONG_COUNT - 2), next,
                                 gstep_some(received, 1, LONG_COUNT - 2), previous, 4));
    EXPECT(!gstep_group_exchange(group, gstep_all(received), previous, gstep_all(host), MPI_ANY_SOURCE, 5));
    EXPECT(host.at[0] == 0 && host.at[LONG_COUNT - 1] == 0);
    for (int i = 1; i < LONG_COUNT - 1; i++) EXPECT(host.at[i] == RANKS * (i + 1) + rank);
}

static void test_an_exchange_meets_a_send_and_a_receive(gstep_group *group) {
    GSTEP_SCOPED(host_i32) sent = {};
    GSTEP_SCOPED(host_i32) received = {};
    EXPECT(!gstep_new(&sent, nullptr, LONG_COUNT) && !gstep_new(&received, nullptr, LONG_COUNT));
    for (int sends_first = 0; sends_first < 2 && rank < 2; sends_first++) {
        sent.at[LONG_COUNT - 1] = 10 * sends_first + rank + 1;
        if (rank == 0) EXPECT(!gstep_group_exchange(group, gstep_all(sent), 1, gstep_all(received), 1, 0));
        if (rank == 1 && sends_first) EXPECT(!gstep_group_send(group, gstep_all(sent), 0, 0));
        if (rank == 1) EXPECT(!gstep_group_receive(group, gstep_all(received), 0, 0));
        if (rank == 1 && !sends_first) EXPECT(!gstep_group_send(group, gstep_all(sent), 0, 0));
        EXPECT(received.at[LONG_COUNT - 1] == 10 * sends_first + 2 - rank);
    }
}

static void test_messages_that_do_not_fit(gstep_group *group) {
    float floats[] = {1, 2, 3};
    int32_t integers[] = {7, 7, 7};
    gstep_host_f32 x = gstep_view(floats, 3);
    gstep_host_i32 n = gstep_view(integers, 3);
    if (rank == 0) {
        EXPECT(!gstep_group_send(group, gstep_all(x), 1, 0));
        EXPECT(!gstep_group_send(group, gstep_all(x), 1, 0));
        REFUSED(gstep_group_send(group, gstep_some(x, 2, 2), 1, 0), "within its array");
        EXPECT(!gstep_group_send(group, gstep_some(x, 2, 1), 1, 0));
        REFUSED(gstep_group_send(group, gstep_all(x), RANKS, 0), "ranks from 0 to 2");
    } else if (rank == 1) {
        REFUSED(gstep_group_receive(group, gstep_all(n), 0, 0), "3 elements of f32, but 3 of i32");
        REFUSED(gstep_group_receive(group, gstep_some(x, 0, 2), 0, 0), "but 2 of f32");
        REFUSED(gstep_group_receive(group, gstep_all(x), 0, 0), "rank 0 failed");
        EXPECT(!gstep_group_receive(group, gstep_some(x, 0, 1), 0, 0));
        EXPECT(integers[0] == 7 && floats[0] == 3 && floats[1] == 2);
    }
}

static gstep_simulation *drifting(gstep_group *group) {
    gstep_program *program;
    gstep_simulation *simulation;
    EXPECT(!gstep_program_parse("field u: i32[y, x] periodic\nstep: u = u[-1, 0]", nullptr, &program));
    gstep_options options = {2, {ROWS, COLUMNS + (rank == 2)}};
    REFUSED(gstep_group_simulate(group, program, nullptr, 0, &options, nullptr, &simulation), "the ranks differ");
    options.shape[1] = COLUMNS;
    REFUSED(gstep_group_simulate(group, rank == 1 ? nullptr : program, nullptr, 0, &options, nullptr, &simulation),
            "on rank 1");
    EXPECT(!gstep_group_simulate(group, program, nullptr, 0, &options, &(gstep_division){{RANKS}}, &simulation));
    gstep_program_release(program);
    return simulation;
}

static void test_a_field_through_memory_and_a_file(gstep_group *group, const char *path) {
    gstep_simulation *first = drifting(group), *second = drifting(group);
    int32_t cells[ROWS][COLUMNS], corner[2][3];
    for (int i = 0; i < ROWS * COLUMNS; i++) cells[i / COLUMNS][i % COLUMNS] = i;
    EXPECT(!gstep_group_scatter(group, first, "u", nullptr, rank ? nullptr : cells));
    EXPECT(!gstep_simulation_run(first, 2, nullptr));
    EXPECT(!gstep_group_save(group, first, "u", path, 16));
    REFUSED(gstep_group_load(group, second, "u", path, 17), "ends before");
    REFUSED(gstep_group_load(group, second, "u", rank == 2 ? "" : path, 16), "on rank 2");
    EXPECT(!gstep_group_load(group, second, "u", path, 16));
    EXPECT(!gstep_simulation_run(second, 1, nullptr));
    EXPECT(!gstep_group_gather(group, second, "u", &(gstep_box){{2, 1}, {2, 3}}, corner));
    for (int i = 0; i < 6 && !rank; i++) EXPECT(corner[i / 3][i % 3] == cells[(i / 3 + ROWS - 1) % ROWS][1 + i % 3]);

    REFUSED(gstep_group_gather(group, second, "u", &(gstep_box){{6, 0}, {2, 1}}, corner), "not within");
    REFUSED(gstep_simulation_read(second, "u", &(gstep_box){{0, 0}, {ROWS, 1}}, cells), "does not own");
    REFUSED(gstep_simulation_array(second, "u", &(gstep_array *){nullptr}), "spread over ranks");
    REFUSED(gstep_simulation_run(second, rank, nullptr), "the ranks differ");
    gstep_simulation_release(first);
    gstep_simulation_release(second);
}

int main(int count, char **words) {
    gstep_group *group;
    if (gstep_group_create(MPI_COMM_WORLD, "cpu", &group) != GSTEP_ERROR_ARGUMENT) return 1;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &(int){});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    REFUSED(gstep_group_create(MPI_COMM_WORLD, rank == 1 ? "abacus" : "cpu", &group), "`abacus`");
    EXPECT(!gstep_group_create(MPI_COMM_WORLD, words[1], &group));
    test_an_exchange_meets_a_send_and_a_receive(group);
    test_messages_that_do_not_fit(group);
    sends_cuda_memory = getenv("GRIDSTEP_CUDA_AWARE_MPI") != nullptr;
    test_messages_around_a_ring(group);
    if (count > 2) test_a_field_through_memory_and_a_file(group, words[2]);
    gstep_group_release(group);
    gstep_usage usage = gstep_get_usage();
    EXPECT(!usage.arrays && !usage.programs && !usage.simulations && !usage.queues && !usage.user_kernels &&
           !usage.used_bytes && !usage.pinned_bytes);
    MPI_Finalize();
    return 0;
}
