// What every kernel needs: extremes, the grid's geometry, and the control code's helpers.
#define FOR(i, first, end) UNROLL for (int i = first; i < end; i++)
#define SLOT(T, slot) ((GLOBAL T *)BUFFER(SLOTS_MOVE ? s[SLOT_WORD + slot].as_i32 : slot))
#define HAS(axes, axis) (((axes) >> (axis)) & 1)
#define SIZE(axis) (HAS(GRID_AXES, axis) ? (index_t)a[ARGUMENT_SIZES + (axis)].as_i64 : 1)
#define IS_RAGGED (PITCH_ARGUMENT && THREADS > 1) // A GPU's last run of a row reaches into the gap before the next.
#define PITCH (PITCH_ARGUMENT ? (index_t)a[PITCH_ARGUMENT].as_i64 : SIZE(X))
enum { Z, Y, X };
// Which tests cells must make: those on each axis, and whether a step in flight is past the pass's depth.
enum { EDGE_X = 1 << X, EDGE_DEPTH = 8, ANY_EDGE = 15 };
enum { STEPS_BETWEEN_LOOKS = 8 }; // For cells that have come to rest.

INLINE index_t least(index_t p, index_t q) { return p < q ? p : q; }
INLINE index_t greatest(index_t p, index_t q) { return p > q ? p : q; }

// When neither is less, they are equal or one is NaN. Or-ing their bits then keeps the NaN, and prefers -0.
#define FLOAT_FUNCTIONS(T, U)                                                                                          \
    INLINE T T##_from_bits(U bits) {                                                                                   \
        word w;                                                                                                        \
        w.as_##U = bits;                                                                                               \
        return w.as_##T;                                                                                               \
    }                                                                                                                  \
    INLINE T portable_minimum_##T(T p, T q) {                                                                          \
        word v, w;                                                                                                     \
        v.as_##T = p, w.as_##T = q;                                                                                    \
        return p < q ? p : q < p ? q : T##_from_bits(v.as_##U | w.as_##U);                                             \
    }                                                                                                                  \
    RARE T remainder_##T(T p, T q) { return MATH_##T(fmod)(p, q); }                                                    \
    INLINE T portable_maximum_##T(T p, T q) { return -portable_minimum_##T(-p, -q); }
FLOAT_FUNCTIONS(f32, u32)
#ifndef WITHOUT_F64
FLOAT_FUNCTIONS(f64, i64)
#endif
#define minimum_f64 portable_minimum_f64
#define maximum_f64 portable_maximum_f64
#if HAS_NAN_MINIMUM
INLINE f32 minimum_f32(f32 p, f32 q) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(p) : "f"(q));
    return p;
}
INLINE f32 maximum_f32(f32 p, f32 q) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(p) : "f"(q));
    return p;
}
#else
#define minimum_f32 portable_minimum_f32
#define maximum_f32 portable_maximum_f32
#endif

/* Reading a buffer. A view is its shape and the rule on each side; TRUSTED says that the index is not beyond it. */

enum { TRUSTED = 7 };
#define VIEW(is_read_once, shape, z_low, z_high, y_low, y_high, x_low, x_high)                                         \
    (shape | z_low << 4 | z_high << 7 | y_low << 10 | y_high << 13 | x_low << 16 | x_high << 19 | is_read_once << 22)
#define VIEW_SHAPE(view) ((view) & 15)
#define VIEW_IS_READ_ONCE(view) ((view) >> 22)
#define VIEW_RULE(view, axis, side) (((view) >> (4 + 6 * (axis) + 3 * (side))) & 7)
#define VIEW_PAD(view, axis) ((view) & SHAPE_PADDED ? (axis) == Z ? PAD_Z : (axis) == Y ? PAD_Y : PAD_X : 0)
#define VIEW_SIZE(view, axis) (HAS(view, axis) ? 1 : SIZE(axis) + 2 * VIEW_PAD(view, axis))
#define VIEW_PITCH(view) (HAS(view, X) ? 1 : PITCH + 2 * VIEW_PAD(view, X))

// `fold` with no branch, for an index that is at most one reflection away.
#define fold_once(i, size, low, high)                                                                                  \
    (low != TRUSTED && i < 0 ? (low == RULE_PERIODIC ? i + size : low == RULE_SYMMETRIC ? -1 - i : low == RULE_REFLECT ? -i : 0) \
     : high == TRUSTED || i < size ? i                                                                                 \
     : high == RULE_PERIODIC       ? i - size                                                                          \
                                   : size - 1 - (high == RULE_SYMMETRIC ? i - size : high == RULE_REFLECT ? i - size + 1 : 0))

INLINE index_t fold_near(int axis, index_t i, index_t size, int low, int high) {
    if (low == TRUSTED && high == TRUSTED) return i;
    return HAS(SHORT_AXES, axis) ? (index_t)fold(i, size, low, high) : fold_once(i, size, low, high);
}

INLINE index_t locate(PARAMETERS, int view, int axis, index_t i) {
    if (HAS(view, axis) || !HAS(GRID_AXES, axis)) return 0;
    return fold_near(axis, i + VIEW_PAD(view, axis), VIEW_SIZE(view, axis), VIEW_RULE(view, axis, 0), VIEW_RULE(view, axis, 1));
}

INLINE index_t locate_row(PARAMETERS, int view, index_t z, index_t y) {
    return (locate(CONTEXT, view, Z, z) * VIEW_SIZE(view, Y) + locate(CONTEXT, view, Y, y)) * VIEW_PITCH(view);
}

// Adds an axis to the number of a cell in a recorded region. -1 if the cell is not in it.
INLINE i64 within_slice(i64 number, index_t i, i64 first, i64 stride, i64 count) {
    if (number < 0 || i < first || i - first > (count - 1) * stride) return -1;
    index_t distance = i - (index_t)first, divisor = count > 1 ? (index_t)stride : 1;
    return distance % divisor ? -1 : number * count + distance / divisor;
}

/* Control */

// Partial results alternate between two areas, since one block can start the next pass while another still adds.
INLINE GLOBAL word *partials(PARAMETERS, int reduction) {
    int area = (s[STATE_PASSES].as_i32 & 1) * MOST_REDUCTIONS + reduction;
    return (GLOBAL word *)BUFFER(BUFFER_COUNT - 1) + area * a[PARTIALS_ARGUMENT].as_i64;
}

INLINE void start_pass(PARAMETERS, int pass, int argument, int next_place) {
    s[STATE_PASS].as_i32 = pass;
    s[STATE_PLACE].as_i32 = next_place;
    s[STATE_PASSES].as_u32++;
    s[STATE_TASKS].bits = a[argument + PASS_TASKS].bits;
    s[STATE_WORKERS].bits = a[argument + PASS_WORKERS].bits;
}

// Counters rarely need 64 bits, and a GPU divides those slowly.
INLINE i64 quotient(i64 p, i64 q) { return (p | q) >> 32 ? p / q : (u32)p / (u32)q; }
INLINE i64 steps_until_due(i64 done, i64 every) { return every - 1 - (done - quotient(done, every) * every); }
INLINE i64 fewer(i64 p, i64 q) { return p < q ? p : q; }
// Shares the steps evenly among the fewest passes.
INLINE i64 even_depth(i64 steps, i64 deepest) { return 1 + quotient(steps - 1, 1 + quotient(steps - 1, deepest)); }

/* Tiles */

struct tile {
    index_t first[3], end[3];         // What it holds.
    index_t own_first[3], own_end[3]; // What it writes.
};

INLINE struct tile find_tile(PARAMETERS, int argument, index_t number) {
    struct tile tile;
    FOR(step, 0, 3) {
        int axis = X - step, tiling = argument + PASS_TILINGS + axis * TILING_WORDS;
        index_t count = HAS(GRID_AXES, axis) ? (index_t)a[tiling + TILING_COUNT].as_i64 : 1;
        index_t stride = (index_t)a[tiling + TILING_STRIDE].as_i64, i = number % count;
        number /= count;
        tile.first[axis] = HAS(GRID_AXES, axis) ? (index_t)a[tiling + TILING_ORIGIN].as_i64 + i * stride : 0;
        tile.end[axis] = tile.first[axis] + (index_t)a[tiling + TILING_EXTENT].as_i64;
        index_t after_halo = tile.first[axis] + (index_t)a[tiling + TILING_HALO].as_i64;
        tile.own_first[axis] = i == 0 ? 0 : after_halo;
        tile.own_end[axis] = i == count - 1 ? SIZE(axis) : least(after_halo + stride, SIZE(axis));
    }
    if (number) tile.own_end[X] = tile.own_first[X]; // A team past the last tile writes nothing.
    return tile;
}

// Packed values hold cells of several neighbouring tiles. A row's last tile stands in for those that it lacks.
INLINE struct tile find_twin(PARAMETERS, int argument, index_t group, int parts, int part) {
    const index_t in_row = (index_t)a[argument + PASS_TILINGS + X * TILING_WORDS + TILING_COUNT].as_i64, groups = (in_row + parts - 1) / parts;
    return find_tile(CONTEXT, argument, parts == 1 ? group : group / groups * in_row + least(group % groups * parts + part, in_row - 1));
}

INLINE bool owns(const struct tile *tile, int axis, index_t i) {
    return !HAS(GRID_AXES, axis) || (i >= tile->own_first[axis] && i < tile->own_end[axis]);
}

INLINE bool owns_cell(const struct tile *tile, index_t z, index_t y, index_t x) {
    return owns(tile, Z, z) && owns(tile, Y, y) && owns(tile, X, x);
}

// The index that the program sees for a tile's cell.
INLINE index_t coordinate(PARAMETERS, int axis, index_t i) {
    return HAS(PERIODIC_AXES, axis) ? fold_near(axis, i, SIZE(axis), RULE_PERIODIC, RULE_PERIODIC) : i;
}

// Where to load `grain` cells of a tile from. Beyond a wall, any cells will do.
INLINE index_t source_index(PARAMETERS, int axis, index_t i, int grain) {
    if (!HAS(GRID_AXES, axis)) return 0;
    if (HAS_GHOSTS && axis == X) return i < 0 ? i + PITCH : least(i, PITCH - grain);
    if (HAS(PERIODIC_AXES, axis)) return coordinate(CONTEXT, axis, i);
    return least(greatest(i, 0), IS_RAGGED ? (SIZE(axis) - 1) & -grain : SIZE(axis) - grain);
}

INLINE index_t source_row(PARAMETERS, index_t z, index_t y) {
    return (source_index(CONTEXT, Z, z, 1) * SIZE(Y) + source_index(CONTEXT, Y, y, 1)) * PITCH;
}

// Whether all cells from `first` to `last` lie on one side of a bound, or miss one index.
enum { ALL_BELOW, NONE_BELOW, NONE_AT };
INLINE bool all_cells(PARAMETERS, int axis, index_t first, index_t last, int test, index_t bound) {
    if (HAS(PERIODIC_AXES, axis) && (first < 0 || last >= SIZE(axis))) first = 0, last = SIZE(axis) - 1;
    return (test != NONE_BELOW && last < bound) || (test == NONE_BELOW && first >= bound) || (test == NONE_AT && first > bound);
}
