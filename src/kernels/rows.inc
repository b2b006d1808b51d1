// Transposed rows: with `vectors` vectors in a row, cell lane*vectors + j is in that lane of vector j.
#ifdef __clang__
#define SHUFFLE(S, p, q, F) __builtin_shufflevector(p, q, LANES(F))
#else
#define SHUFFLE(S, p, q, F) __builtin_shuffle(p, q, (S){LANES(F)})
#endif
#define FIRST_HALVES(lane) (lane / 2 + lane % 2 * RUN)
#define SECOND_HALVES(lane) (FIRST_HALVES(lane) + RUN / 2)
#define EVENS(lane) (2 * lane)
#define ODDS(lane) (2 * lane + 1)
#define LANE_BEFORE(lane) ((lane + RUN - 1) % RUN)
#define LANE_AFTER(lane) ((lane + 1) % RUN)

// Copies a tile's row where it overhangs the grid's.
SEPARATE void copy_overhanging(char *to, const char *row, index_t first, index_t count, index_t size, i64 bytes) {
    for (index_t done = 0, piece; done < count; done += piece) {
        index_t at = HAS(PERIODIC_AXES, X) ? (index_t)fold(first + done, size, RULE_PERIODIC, RULE_PERIODIC) : first + done;
        piece = least(count - done, at < 0 ? -at : at < size ? size - at : count);
        if (at >= 0 && at < size)
            __builtin_memcpy(to + done * bytes, row + at * bytes, piece * bytes);
        else
            __builtin_memset(to + done * bytes, 0, piece * bytes);
    }
}

// Interleaving the two halves of a row log2(RUN) times transposes it. `work` has room for two rows.
#define ROW_FUNCTIONS(T, S)                                                                                            \
    SEPARATE void load_row_##T(v##T *row, int vectors, const T *source, index_t first, index_t size, char *work) {     \
        const packed_##T *from = (const packed_##T *)(source + first);                                                 \
        packed_##T *to = (packed_##T *)work, *other = to + vectors;                                                    \
        if (first < 0 || first + vectors * RUN > size) {                                                               \
            copy_overhanging((char *)other, (const char *)source, first, vectors * RUN, size, sizeof(T));              \
            from = other;                                                                                              \
        }                                                                                                              \
        for (int done = 2; done < RUN; done *= 2) {                                                                    \
            for (int j = 0; j < vectors / 2; j++) {                                                                    \
                packed_##T p = from[j], q = from[j + vectors / 2];                                                     \
                to[2 * j] = SHUFFLE(S, p, q, FIRST_HALVES), to[2 * j + 1] = SHUFFLE(S, p, q, SECOND_HALVES);           \
            }                                                                                                          \
            from = to, to = other, other = (packed_##T *)from;                                                         \
        }                                                                                                              \
        for (int j = 0; j < vectors / 2; j++) {                                                                        \
            packed_##T p = from[j], q = from[j + vectors / 2];                                                         \
            row[2 * j] = UNPACK_##T(SHUFFLE(S, p, q, FIRST_HALVES));                                                   \
            row[2 * j + 1] = UNPACK_##T(SHUFFLE(S, p, q, SECOND_HALVES));                                              \
        }                                                                                                              \
    }                                                                                                                  \
    SEPARATE void store_row_##T(T *target, const struct tile *tile, const v##T *row, int vectors, char *work) {        \
        packed_##T *from = (packed_##T *)work, *to = from + vectors, *other;                                           \
        for (int j = 0; j < vectors / 2; j++) {                                                                        \
            packed_##T p = PACK_##T(row[2 * j]), q = PACK_##T(row[2 * j + 1]);                                         \
            from[j] = SHUFFLE(S, p, q, EVENS), from[j + vectors / 2] = SHUFFLE(S, p, q, ODDS);                         \
        }                                                                                                              \
        for (int done = 2; done < RUN; done *= 2) {                                                                    \
            for (int j = 0; j < vectors / 2; j++) {                                                                    \
                packed_##T p = from[2 * j], q = from[2 * j + 1];                                                       \
                to[j] = SHUFFLE(S, p, q, EVENS), to[j + vectors / 2] = SHUFFLE(S, p, q, ODDS);                         \
            }                                                                                                          \
            other = from, from = to, to = other;                                                                       \
        }                                                                                                              \
        index_t first = tile->own_first[X], count = greatest(tile->own_end[X] - first, 0);                             \
        __builtin_memcpy(target + first, (T *)from + (first - tile->first[X]), count * sizeof(T));                     \
    }
ROW_FUNCTIONS(b8, vi8) ROW_FUNCTIONS(u8, vi8)
ROW_FUNCTIONS(i32, vi32) ROW_FUNCTIONS(u32, vi32) ROW_FUNCTIONS(f32, vi32)
ROW_FUNCTIONS(i64, vi64) ROW_FUNCTIONS(f64, vi64)

// Before a row's first vector come its last ones, moved up a lane; and likewise after its end.
#define JOIN_ROW(S, row, vectors, before, after)                                                                       \
    {                                                                                                                  \
        for (int j = 1; j <= before; j++) (row)[-j] = SHUFFLE(S, (row)[vectors - j], (row)[vectors - j], LANE_BEFORE); \
        for (int j = 0; j < after; j++) (row)[vectors + j] = SHUFFLE(S, (row)[j], (row)[j], LANE_AFTER);               \
    }

// Fills in the index of each cell of the vectors from `first` to `end`.
INLINE void number_row(PARAMETERS, lane_index *xs, index_t origin, int vectors, int first, int end) {
    lane_index starts = origin + vectors * (lane_index){LANES(LANE_NUMBER)};
    bool wraps = HAS(PERIODIC_AXES, X) && (origin + first < 0 || origin + vectors * (RUN - 1) + end > SIZE(X));
    for (int j = first; j < end; j++) {
        xs[j] = starts + j;
        for (int lane = 0; wraps && lane < RUN; lane++) xs[j][lane] = coordinate(CONTEXT, X, xs[j][lane]);
    }
}

// Which slab of a ring holds a row of a step. The row can be negative, but not by a million turns of the ring.
INLINE i64 ring_place(i64 row, int step, int rows, int skew, int copies) {
    return (i64)((u64)(row - (i64)step * skew + ((i64)rows << 20)) % (u64)rows) + (step & (copies - 1)) * rows;
}
