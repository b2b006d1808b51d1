// A GPU thread updates RUN cells of a row, from `first` on, with 16-byte loads where the rows are aligned.
struct __align__(RUN * sizeof(T)) Run {
    T at[RUN];
};

// The cells past a run's end come with the whole of the next run, if a wide stencil needs all of that anyway.
static __device__ __forceinline__ T read(const T *row, int first, int lane) {
    const int shift = lane < 0 ? -RUN : lane < RUN ? 0 : RUN;
    if (shift && (REACH != RUN || REACH == 1 || PERIODIC)) return row[FOLD(first + lane, NX)];
    Run run = *(const Run *)(row + (first + shift < 0 || first + shift >= NX ? first : first + shift));
    return run.at[lane - shift];
}

#define OUT(f) results[f].at[lane]
#define OLD_OUT(f) read(to + f * CELLS + ((long)z * NY + y) * NX, first, lane)
#define UPDATE_RUN                                                                                                     \
    const bool edge = true;                                                                                            \
    Run results[WRITTEN];                                                                                              \
    _Pragma("unroll") for (int lane = 0; lane < RUN; lane++) {                                                         \
        const int x = first + lane;                                                                                    \
        UPDATE                                                                                                         \
    }                                                                                                                  \
    _Pragma("unroll") for (int f = 0; f < WRITTEN; f++) {                                                              \
        *(Run *)(to + f * CELLS + ((long)z * NY + y) * NX + first) = results[f];                                       \
    }
