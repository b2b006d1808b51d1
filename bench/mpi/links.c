// Measures what the model needs to know of a machine, with all ranks busy at once: messages between pairs of ranks,
// copies between an array and the host, and the start of a run.
//
// Argument: DEVICE
#include "heat.h"

#include <gridstep_mpi.h>

constexpr int SHORT_BYTES = 1024;
constexpr int LONG_BYTES = 16 << 20;
constexpr int SHORT_TURNS = 1000;
constexpr int LONG_TURNS = 8;

struct trial {
    int bytes, turns, partner;
    char *host;
    gstep_array *array;
    gstep_simulation *simulation;
};

static void swap(void *context) {
    struct trial *t = context;
    for (int i = 0; i < t->turns; i++)
        MPI_Sendrecv(t->host, t->bytes, MPI_BYTE, t->partner, 0, t->host + LONG_BYTES, t->bytes, MPI_BYTE, t->partner,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// On the CPU, one thread would share a long copy with others.
static void copy_out_and_in(void *context) {
    struct trial *t = context;
    for (int i = 0; i < t->turns; i++) {
        if (t->array) {
            MUST(gstep_array_read(t->array, 0, (size_t)t->bytes, t->host));
            MUST(gstep_array_write(t->array, 0, (size_t)t->bytes, t->host));
        } else {
            memcpy(t->host + LONG_BYTES, t->host, (size_t)t->bytes);
            MPI_Wtime(); // So that the compiler keeps both.
            memcpy(t->host, t->host + LONG_BYTES, (size_t)t->bytes);
        }
    }
}

static void start_runs(void *context) {
    struct trial *t = context;
    for (int i = 0; i < t->turns; i++) MUST(gstep_simulation_run(t->simulation, 1, nullptr));
}

static double seconds_each(void (*work)(void *), struct trial trial, int bytes, int turns) {
    trial.bytes = bytes, trial.turns = turns;
    return seconds_of(work, &trial) / turns;
}

int main(int count, char **words) {
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &(int){});
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct trial t = {.partner = (world_rank() ^ 1) < ranks ? world_rank() ^ 1 : world_rank()};
    gstep_device *device;
    gstep_program *program;
    MUST(gstep_device_open(words[1], &device));
    MUST(gstep_host_allocate(device, 2 * LONG_BYTES, (void **)&t.host));
    memset(t.host, 1, 2 * LONG_BYTES);
    if (strcmp(words[1], "cpu")) MUST(gstep_array_create(device, &(gstep_layout){GSTEP_U8, 1, {LONG_BYTES}}, &t.array));
    MUST(gstep_program_parse("field u: f32[y, x]\nstep: u[1:-1, 1:-1] = u + 1", nullptr, &program));
    MUST(gstep_simulation_create(program, device, nullptr, 0, &(gstep_options){2, {8, 8}}, &t.simulation));

    double latency = seconds_each(swap, t, SHORT_BYTES, SHORT_TURNS);
    double bandwidth = LONG_BYTES / seconds_each(swap, t, LONG_BYTES, LONG_TURNS);
    double copy_latency = seconds_each(copy_out_and_in, t, SHORT_BYTES, SHORT_TURNS);
    double copy_bandwidth = LONG_BYTES / seconds_each(copy_out_and_in, t, LONG_BYTES, LONG_TURNS);
    double start = seconds_each(start_runs, t, 0, SHORT_TURNS);
    if (!world_rank())
        printf("{\"latency\": %g, \"bandwidth\": %g, \"copy_bandwidth\": %g, \"start\": %g, \"copy_latency\": %g}\n",
               latency, bandwidth, copy_bandwidth, start, copy_latency);
    MPI_Finalize();
}
