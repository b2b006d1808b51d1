// The two-phase update in OpenMP: FILE CELLS STEPS ROUNDS. Prints each round's seconds, and leaves the result in the
// file.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

constexpr int HUGE_PAGE = 2 << 20;

static void two_phase(float *restrict x, float *restrict d, long n, int steps) {
#pragma omp parallel
    for (int step = 0; step < steps; step++) {
#pragma omp for simd schedule(simd : static)
        for (long i = 1; i < n; i++) d[i] = (x[i] - x[i - 1]) / 2;
#pragma omp for simd schedule(simd : static)
        for (long i = 1; i < n; i++) x[i] -= d[i];
    }
}

// On huge pages, and with element 1, where the loops start, on a cache line.
static float *allocate(long n) {
    size_t bytes = (sizeof(float) * (size_t)(n + 16) / HUGE_PAGE + 1) * HUGE_PAGE;
    float *memory = aligned_alloc(HUGE_PAGE, bytes);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory + 15;
}

int main(int count, char **arguments) {
    FILE *file = count == 5 ? fopen(arguments[1], "r+b") : nullptr;
    if (!file) return 2;
    long n = atol(arguments[2]);
    float *start = allocate(n), *x = allocate(n), *d = allocate(n);
    if (fread(start, sizeof *x, (size_t)n, file) != (size_t)n) return 1;
    for (int round = 0; round < atoi(arguments[4]); round++) {
#pragma omp parallel for schedule(static)
        for (long i = 0; i < n; i++) x[i] = start[i];
        double began = omp_get_wtime();
        two_phase(x, d, n, atoi(arguments[3]));
        printf("%g\n", omp_get_wtime() - began);
    }
    rewind(file);
    return fwrite(x, sizeof *x, (size_t)n, file) != (size_t)n || fclose(file);
}
