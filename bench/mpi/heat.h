// What the contenders share: the start, the checksum and the clock.
#pragma once
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int CHECKED_STEPS = 6;
constexpr int ROUNDS = 3;

static inline float first_value(int64_t cell) { return (float)((uint32_t)cell * 2654435761u >> 8) * 0x1p-24f; }

static inline uint64_t sum_bits(const float *values, int64_t count) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        sum += bits;
    }
    return sum;
}

static inline uint64_t total_of(uint64_t own) {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return own;
}

// The median of some rounds, each as long as its slowest rank, after one that is not timed.
static inline double seconds_of(void (*work)(void *), void *context) {
    double seconds[ROUNDS], least = 1e300, most = 0, sum = 0;
    work(context);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double began = MPI_Wtime();
        work(context);
        MPI_Barrier(MPI_COMM_WORLD);
        sum += seconds[i] = MPI_Wtime() - began;
        least = seconds[i] < least ? seconds[i] : least, most = seconds[i] > most ? seconds[i] : most;
    }
    return sum - least - most;
}

static inline int world_rank(void) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

#define MUST(call)                                                                                                     \
    do {                                                                                                               \
        if (call) fprintf(stderr, "%s\n", gstep_last_error()), MPI_Abort(MPI_COMM_WORLD, 1);                           \
    } while (0)
