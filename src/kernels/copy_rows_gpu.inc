// Copies columns `first` to `end` of every row. Those past the grid's last column get their ghosts.
#define COPY_ROWS(T, to_slot, to_pitch, from_slot, from_pitch, first, end)                                             \
    {                                                                                                                  \
        enum { IN_FLIGHT = HAS(GRID_AXES, Z) ? 16 : 1 };                                                               \
        GLOBAL T *to = SLOT(T, to_slot);                                                                               \
        GLOBAL const T *from = SLOT(T, from_slot);                                                                     \
        u32 zero = 0; /* Or the divisions would be prepared once for the launch, in registers that the steps need. */  \
        FORGET(zero);                                                                                                  \
        const index_t width = end - first + zero, length = SIZE(X) + zero, last_row = SIZE(Z) * SIZE(Y) - 1;           \
        for (index_t column = BLOCK * THREADS + THREAD; column / width * IN_FLIGHT <= last_row; column += BLOCKS * THREADS) { \
            const index_t row = column / width * IN_FLIGHT, x = first + column % width;                                \
            const index_t source = x < length ? x : ((2 * x < PITCH + length ? x : x - PITCH) % length + length) % length; \
            T cells[IN_FLIGHT];                                                                                        \
            FOR(i, 0, IN_FLIGHT) cells[i] = from[least(row + i, last_row) * from_pitch + source];                      \
            FOR(i, 0, IN_FLIGHT) to[least(row + i, last_row) * to_pitch + x] = cells[i];                               \
        }                                                                                                              \
    }
