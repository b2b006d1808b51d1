// The usual MPI code for heat2d and heat3d: slabs, with one layer exchanged in every step while the interior is
// computed. Its loops are vectorised, and in 3-D blocked for the cache.
//
// Arguments: AXES SIZE STEPS
#include "heat.h"

#include <math.h>
#include <sys/mman.h>

constexpr int BLOCK_ROWS = 32;

struct slab {
    int axes, steps, below, above;
    int64_t size, layer, first, count; // Layers 1 to `count` are owned.
    float *old, *new;
};

static void step_row(float *restrict new, const float *restrict u, int64_t n, int axes) {
    if (axes == 2)
        for (int64_t x = 1; x < n - 1; x++)
            new[x] = fmaf(0.2f, fmaf(-4, u[x], u[x - n] + u[x + n] + u[x - 1] + u[x + 1]), u[x]);
    else
        for (int64_t x = 1; x < n - 1; x++)
            new[x] = fmaf(
                0.125f, fmaf(-6, u[x], u[x - n * n] + u[x + n * n] + u[x - n] + u[x + n] + u[x - 1] + u[x + 1]), u[x]);
}

static void step_layers(const struct slab *s, int64_t first, int64_t last) {
    int64_t n = s->size, first_row = s->axes == 3, end_row = s->axes == 3 ? n - 1 : 1;
    if (s->first + first - 1 == 0) first++;
    if (s->first + last - 1 == n - 1) last--;
    for (int64_t block = first_row; block < end_row; block += BLOCK_ROWS)
        for (int64_t z = first; z <= last; z++)
            for (int64_t y = block; y < block + BLOCK_ROWS && y < end_row; y++)
                step_row(s->new + z * s->layer + y * n, s->old + z * s->layer + y * n, n, s->axes);
}

static void run(void *context) {
    struct slab *s = context;
    for (int step = 0, cells = (int)s->layer; step < s->steps; step++) {
        MPI_Request requests[4];
        float *u = s->old;
        MPI_Irecv(u, cells, MPI_FLOAT, s->below, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(u + (s->count + 1) * s->layer, cells, MPI_FLOAT, s->above, 1, MPI_COMM_WORLD, &requests[1]);
        MPI_Isend(u + s->layer, cells, MPI_FLOAT, s->below, 1, MPI_COMM_WORLD, &requests[2]);
        MPI_Isend(u + s->count * s->layer, cells, MPI_FLOAT, s->above, 0, MPI_COMM_WORLD, &requests[3]);
        step_layers(s, 2, s->count - 1);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        step_layers(s, 1, 1);
        step_layers(s, s->count, s->count);
        s->old = s->new, s->new = u;
    }
}

static float *start(const struct slab *s) {
    size_t bytes = sizeof(float) * (size_t)((s->count + 2) * s->layer);
    float *u = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (u == MAP_FAILED) MPI_Abort(MPI_COMM_WORLD, 1);
    madvise(u, bytes, MADV_HUGEPAGE);
    for (int64_t i = 0; i < s->count * s->layer; i++) u[s->layer + i] = first_value(s->first * s->layer + i);
    return u;
}

int main(int count, char **words) {
    MPI_Init(&count, &words);
    int rank = world_rank(), ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct slab s = {atoi(words[1]), CHECKED_STEPS, rank ? rank - 1 : MPI_PROC_NULL,
                     rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL, atoll(words[2])};
    s.layer = s.axes == 3 ? s.size * s.size : s.size;
    s.first = s.size * rank / ranks, s.count = s.size * (rank + 1) / ranks - s.first;
    s.old = start(&s), s.new = start(&s);
    run(&s);
    uint64_t checksum = total_of(sum_bits(s.old + s.layer, s.count * s.layer));
    s.steps = atoi(words[3]);
    double seconds = seconds_of(run, &s) / s.steps;
    if (!rank) printf("{\"seconds\": %g, \"checksum\": %llu}\n", seconds, (unsigned long long)checksum);
    MPI_Finalize();
}
