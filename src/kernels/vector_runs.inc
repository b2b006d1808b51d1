// What a CPU's plain passes do with a run of cells.
#define RUN_OF(T, name) v##T name
#define EACH_LANE
#define LANE_X (first + (lane_index){LANES(LANE_NUMBER)})
#define AT(run) run
#define EACH_CELL_OF_RUN for (int lane = 0; lane < RUN; lane++)
#define CELL_OF(T, value) PACK_##T(value)[lane]

// In memory a bool is a byte.
#define PACK_b8(mask) (CONVERT(vu8, mask) & 1)
#define UNPACK_b8(bytes) MASK(from_bytes(bytes) != 0)
typedef vu8 packed_b8;
#define AS_IN_MEMORY(T)                                                                                                \
    typedef v##T packed_##T;                                                                                           \
    INLINE v##T PACK_##T(v##T value) { return value; }                                                                 \
    INLINE v##T UNPACK_##T(v##T value) { return value; }
AS_IN_MEMORY(u8) AS_IN_MEMORY(i32) AS_IN_MEMORY(u32) AS_IN_MEMORY(i64) AS_IN_MEMORY(f32) AS_IN_MEMORY(f64)

#define GATHER(T)                                                                                                      \
    SEPARATE void gather_##T(packed_##T *to, const T *row, index_t first, index_t size, int low, int high) {           \
        int from = (int)least(greatest(-first, 0), RUN), end = (int)greatest(least(size - first, RUN), from);          \
        for (int lane = 0; lane < from; lane++) (*to)[lane] = row[fold_outside(first + lane, size, low)];              \
        for (int lane = from; lane < end; lane++) (*to)[lane] = row[first + lane];                                     \
        for (int lane = end; lane < RUN; lane++) (*to)[lane] = row[fold_outside(first + lane, size, high)];            \
    }
GATHER(b8) GATHER(u8) GATHER(i32) GATHER(u32) GATHER(i64) GATHER(f32) GATHER(f64)

// Cells that are less than a run beyond a row's end have their stand-ins in its first or its last run.
#ifdef __clang__
#define PICK_LANES(T, p, q, from) LANEWISE(T, from[lane] & RUN ? q[from[lane] & (RUN - 1)] : p[from[lane] & (RUN - 1)])
#else
#define PICK_LANES(T, p, q, from) __builtin_shuffle(p, q, from)
#endif

// Neighbouring cells mostly look up neighbouring elements, and two loads then hold them all.
#define LOOK_UP(T, S, array, count, numbers)                                                                           \
    ({                                                                                                                 \
        const i32 start = (i32)greatest(least((numbers)[0] - RUN / 2, (index_t)fewer(count, 1 << 30) - 2 * RUN), 0); \
        const vi32 places = (numbers) - start;                                                                         \
        const v##T *window = (const v##T *)(array + start);                                                            \
        count < 2 * RUN || any_lane((vu32)places >= 2 * RUN) ? LANEWISE(v##T, array[(numbers)[lane]])                  \
                                                             : PICK_LANES(v##T, window[0], window[1], CAST(places, S)); \
    })

// A row that is shorter than a run is loaded with the end of those before it.
#define ROW_END(T, S)                                                                                                  \
    INLINE packed_##T row_end_##T(const T *row, index_t first, index_t size, int low, int high) {                      \
        const vi32 cells = fold_once_i32((i32)first + (vi32){LANES(LANE_NUMBER)}, (i32)size, low, high);             \
        const S from = CAST(PICK(vi32, vi32, cells < RUN, cells, cells - ((i32)size - 2 * RUN)), S);                   \
        const packed_##T start = *(const packed_##T *)row, end = *(const packed_##T *)(row + size - RUN);              \
        return PICK_LANES(packed_##T, start, end, from);                                                               \
    }                                                                                                                  \
    INLINE packed_##T short_row_##T(const T *row, index_t first, index_t size, int low, int high) {                    \
        const vi32 cells = fold_once_i32((i32)first + (vi32){LANES(LANE_NUMBER)}, (i32)size, low, high);               \
        const S from = CAST((cells & ((vu32)cells < (u32)size)) + (RUN - (i32)size), S);                               \
        const packed_##T end = *(const packed_##T *)(row + size - RUN);                                                \
        return PICK_LANES(packed_##T, end, end, from);                                                                 \
    }
ROW_END(b8, vi8) ROW_END(u8, vi8) ROW_END(i32, vi32) ROW_END(u32, vi32) ROW_END(f32, vi32) ROW_END(i64, vi64) ROW_END(f64, vi64)

// Where the stretch of cells from `first` ends that, moved by `offset`, pass a test of `all_cells`.
INLINE index_t passing_end(PARAMETERS, int axis, index_t first, int offset, int test, index_t bound) {
    const index_t moved = first + offset;
    if (moved < 0 || !all_cells(CONTEXT, axis, moved, moved, test, bound)) return first;
    return (moved < bound ? least(bound, SIZE(axis)) : SIZE(axis)) - offset;
}

// A `whole` run has all of its reads inside the row.
#define LOAD(T, to, array, view, dz, dy, dx)                                                                           \
    {                                                                                                                  \
        const T *row = array + locate_row(CONTEXT, view, z + dz, y + dy);                                              \
        index_t at = first + dx + VIEW_PAD(view, X), size = VIEW_SIZE(view, X);                                        \
        if (HAS(view, X)) {                                                                                            \
            to = splat_##T(*row);                                                                                      \
        } else if (whole || (INLINES_ENDS && at >= 0 && at + RUN <= size)) {                                           \
            to = UNPACK_##T(*(const packed_##T *)(row + first + (dx + VIEW_PAD(view, X))));                            \
        } else if (INLINES_ENDS && sizeof size == 4 && size >= RUN &&                                                  \
                   ((dx - OUTSIDE_X > -RUN && dx + OUTSIDE_X < RUN) || (at > -RUN && at < size))) {                    \
            to = UNPACK_##T(row_end_##T(row, at, size, VIEW_RULE(view, X, 0), VIEW_RULE(view, X, 1)));                 \
        } else if (HAS(SHORT_AXES, X) && INLINES_ENDS && size < RUN && row + size - array >= RUN &&                    \
                   greatest(dx, -(dx)) + OUTSIDE_X < size) {                                                           \
            to = UNPACK_##T(short_row_##T(row, at, size, VIEW_RULE(view, X, 0), VIEW_RULE(view, X, 1)));               \
        } else {                                                                                                       \
            packed_##T cells;                                                                                          \
            gather_##T(&cells, row, at, size, VIEW_RULE(view, X, 0), VIEW_RULE(view, X, 1));                           \
            to = UNPACK_##T(cells);                                                                                    \
        }                                                                                                              \
    }
// The hardware follows too few of a stencil's rows, and stops at each page.
#define PREFETCH_RUN(array, view, dz)                                                                                  \
    if (OUTGROWS_CACHE && VIEW_SHAPE(view) == SHAPE_GRID)                                                              \
        __builtin_prefetch((const char *)(array + locate_row(CONTEXT, view, z + dz, y) + first) + 2048);
#define STORE(T, array, view, from)                                                                                    \
    STORE_CELLS(T, array + locate_row(CONTEXT, view, z, y) + first + VIEW_PAD(view, X), from,                          \
                whole ? RUN : SIZE(X) + VIEW_PAD(view, X) - first)

// These touch no more than the `left` cells up to the row's end.
#define STORE_CELLS(T, to, from, left)                                                                                 \
    {                                                                                                                  \
        T *cell = to;                                                                                                  \
        const index_t count = left;                                                                                    \
        const packed_##T cells = PACK_##T(from);                                                                       \
        if (count >= RUN)                                                                                              \
            *(packed_##T *)cell = cells;                                                                               \
        else                                                                                                           \
            PRAGMA(omp simd) for (int lane = 0; lane < RUN; lane++) if (lane < count) cell[lane] = cells[lane];        \
    }
#define LOAD_CELLS(T, to, from, left)                                                                                  \
    if (left >= RUN) {                                                                                                 \
        to = UNPACK_##T(*(const packed_##T *)(from));                                                                  \
    } else {                                                                                                           \
        packed_##T cells;                                                                                              \
        gather_##T(&cells, from, 0, left, RULE_EDGE, RULE_EDGE);                                                       \
        to = UNPACK_##T(cells);                                                                                        \
    }

// No store can change a local copy, so the compiler can move work on the arguments out of loops.
#define OWN_ARGUMENTS(given)                                                                                           \
    word a[ARGUMENT_WORDS];                                                                                            \
    __builtin_memcpy(a, given, sizeof a)
