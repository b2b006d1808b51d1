// Transposed rows: with `vectors` vectors in a row, cell lane*vectors + j is in that lane of vector j.
#ifdef __clang__
#define SHUFFLE(S, p, q, F) __builtin_shufflevector(p, q, LANES(F))
#else
#define SHUFFLE(S, p, q, F) __builtin_shuffle(p, q, (S){LANES(F)})
#endif
#define FIRST_HALVES(lane) (lane / 2 + lane % 2 * RUN)
#define SECOND_HALVES(lane) (FIRST_HALVES(lane) + RUN / 2)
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

// Interleaving the two halves of RUN vectors log2(RUN) times transposes them.
#define TRANSPOSE(T, S, block)                                                                                         \
    UNROLL for (int done = 1; done < RUN; done *= 2) {                                                                 \
        packed_##T mixed[RUN];                                                                                         \
        FOR(i, 0, RUN / 2) {                                                                                           \
            mixed[2 * i] = SHUFFLE(S, block[i], block[i + RUN / 2], FIRST_HALVES);                                     \
            mixed[2 * i + 1] = SHUFFLE(S, block[i], block[i + RUN / 2], SECOND_HALVES);                                \
        }                                                                                                              \
        FOR(i, 0, RUN) block[i] = mixed[i];                                                                            \
    }

// Rows go RUN vectors at a time; the last block overlaps the one before, or hangs over the end of a short row.
// `work` has room for a row and one more vector.
#define EACH_BLOCK for (int end = RUN, j; j = greatest(least(end, vectors) - RUN, 0), end - RUN < vectors; end += RUN)
#define LONG_ROW_FUNCTIONS(T, S)                                                                                       \
    SEPARATE void load_long_##T(v##T *row, int vectors, const T *source, index_t first, index_t size, char *work) {    \
        const T *from = source + first;                                                                                \
        if (first < 0 || first + vectors * RUN + greatest(RUN - vectors, 0) > size) {                                  \
            copy_overhanging(work, (const char *)source, first, vectors * RUN, size, sizeof(T));                       \
            from = (const T *)work;                                                                                    \
        }                                                                                                              \
        EACH_BLOCK {                                                                                                   \
            packed_##T block[RUN];                                                                                     \
            FOR(lane, 0, RUN) block[lane] = *(const packed_##T *)(from + lane * vectors + j);                          \
            TRANSPOSE(T, S, block)                                                                                     \
            FOR(i, 0, RUN) if (i < vectors) row[j + i] = UNPACK_##T(block[i]);                                         \
        }                                                                                                              \
    }                                                                                                                  \
    SEPARATE void store_long_##T(T *target, const struct tile *tile, const v##T *row, int vectors, char *work) {       \
        index_t first = tile->own_first[X], count = greatest(tile->own_end[X] - first, 0);                             \
        T *to = count == vectors * RUN && vectors >= RUN ? target + first : (T *)work;                                 \
        EACH_BLOCK {                                                                                                   \
            packed_##T block[RUN];                                                                                     \
            FOR(i, 0, RUN) block[i] = PACK_##T(row[i < vectors ? j + i : 0]);                                          \
            TRANSPOSE(T, S, block)                                                                                     \
            FOR(lane, 0, RUN) *(packed_##T *)(to + lane * vectors + j) = block[lane];                                  \
        }                                                                                                              \
        if (to == (T *)work) __builtin_memcpy(target + first, to + (first - tile->first[X]), count * sizeof(T));       \
    }

// A short row costs less to regroup directly. `place` says where each `lane` of vector j is in `from`.
#define REGROUP(T, S, to, from, place)                                                                                 \
    FOR(j, 0, SHORT_ROW) if (j < vectors) {                                                                            \
        const vi32 lane = {LANES(LANE_NUMBER)}, at = place;                                                            \
        to[j] = from[0];                                                                                               \
        FOR(i, 0, SHORT_ROW) if (i < vectors) {                                                                        \
            const S picks = CAST(PICK(vi32, vi32, at / RUN == i, at % RUN + RUN, lane), S);                            \
            to[j] = PICK_LANES(packed_##T, to[j], from[i], picks);                                                     \
        }                                                                                                              \
    }
enum { SHORT_ROW = RUN < 4 ? 1 : RUN * 3 / 8 };
#define ROW_FUNCTIONS(T, S)                                                                                            \
    LONG_ROW_FUNCTIONS(T, S)                                                                                           \
    INLINE void load_row_##T(v##T *row, int vectors, const T *source, index_t first, index_t size, char *work) {       \
        if (vectors > SHORT_ROW) return load_long_##T(row, vectors, source, first, size, work);                        \
        const bool overhangs = first < 0 || first + vectors * RUN > size;                                              \
        if (overhangs) copy_overhanging(work, (const char *)source, first, vectors * RUN, size, sizeof(T));            \
        const packed_##T *from = overhangs ? (const packed_##T *)work : (const packed_##T *)(source + first);          \
        packed_##T cells[SHORT_ROW];                                                                                   \
        REGROUP(T, S, cells, from, lane * vectors + j)                                                                 \
        FOR(j, 0, SHORT_ROW) if (j < vectors) row[j] = UNPACK_##T(cells[j]);                                           \
    }                                                                                                                  \
    INLINE void store_row_##T(T *target, const struct tile *tile, const v##T *row, int vectors, char *work) {          \
        if (vectors > SHORT_ROW) return store_long_##T(target, tile, row, vectors, work);                              \
        const index_t first = tile->own_first[X], count = greatest(tile->own_end[X] - first, 0);                       \
        packed_##T from[SHORT_ROW], cells[SHORT_ROW], *to = count == vectors * RUN ? (void *)(target + first) : work;  \
        FOR(j, 0, SHORT_ROW) if (j < vectors) from[j] = PACK_##T(row[j]);                                              \
        REGROUP(T, S, cells, from, (j * RUN + lane) % vectors * RUN + (j * RUN + lane) / vectors)                      \
        FOR(j, 0, SHORT_ROW) if (j < vectors) to[j] = cells[j];                                                        \
        if (to == (void *)work) __builtin_memcpy(target + first, (T *)work + (first - tile->first[X]), count * sizeof(T));\
    }
ROW_FUNCTIONS(b8, vi8) ROW_FUNCTIONS(u8, vi8)
ROW_FUNCTIONS(i32, vi32) ROW_FUNCTIONS(u32, vi32) ROW_FUNCTIONS(f32, vi32)
ROW_FUNCTIONS(i64, vi64) ROW_FUNCTIONS(f64, vi64)
#define LOAD_SINGLE_ROW(T, row, source) load_row_##T(row, VECTORS, source, tile->first[X], SIZE(X), work);
#define STORE_SINGLE_ROW(T, target, row) store_row_##T(target, tile, row, VECTORS, work);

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
INLINE i64 ring_place(i64 row, int step, int rows, int skew) {
    return (i64)((u64)(row - (i64)step * skew + ((i64)rows << 20)) % (u64)rows);
}

// The tile's own cells between a slice's ends, each with its vector and lane.
#define EACH_OWN_COLUMN(from, stride, count)                                                                           \
    for (i64 x = greatest(from, tile->own_first[X]), j, lane;                                                          \
         j = (x - tile->first[X]) % VECTORS, lane = (x - tile->first[X]) / VECTORS,                                    \
         x < tile->own_end[X] && x - from <= (count - 1) * stride; x++)

// Asks for the part `k` of `parts` of some rows of a tile, so that they arrive while the steps before them are computed.
INLINE void prefetch_rows(PARAMETERS, const char *array, int bytes, const struct tile *tile, index_t first_z, int count,
                          const index_t *low, const index_t *high, int width, int k, int parts) {
    const int height = HAS(GRID_AXES, Y) ? high[Y] - low[Y] : 1, lines = width * bytes / 64 + 1;
    const int share = (count * height * lines + parts - 1) / parts;
    for (int line = k * share, end = line + share; line < end;) {
        const int row = line / lines, stop = least(end - row * lines, lines);
        const index_t z = first_z + row / height;
        if (row >= count * height || z < 0 || z >= least(high[Z], SIZE(Z))) return;
        const char *cells = array + (((i64)z * SIZE(Y) + low[Y] + row % height) * PITCH + tile->first[X]) * bytes;
        for (int i = line % lines; i < stop; i++, line++) __builtin_prefetch(cells + 64 * i, 0, 2);
    }
}
