// The whole program as one function. Each thread has its own copy of the state, and its patch of every field.

enum { $team, PARKING_OFFSET = $parking, KEPT_WORDS = $kept };

#define EACH_CELL FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y) FOR(cx, 0, PATCH_X)
#define PARKED(T, words, cx)                                                                                           \
    ((T *)(scratch + PARKING_OFFSET + 4 * words * PATCH_Z * PATCH_Y * PATCH_X * THREADS))[((cz * PATCH_Y + cy) * PATCH_X + cx) * THREADS + THREAD]
$held

// A set of the patch's cells has a bit for each.
#define ANY_IS_IN(cells, count) ((cells >> ((cz * PATCH_Y + cy) * PATCH_X + cx)) & ((1 << (count)) - 1))
#define IS_IN(cells) ANY_IS_IN(cells, 1)

// The cells of a patch whose index along the axis lies between two bounds.
INLINE $bits cells_between(int axis, index_t start, index_t first, index_t end) {
    const int patch = axis == Z ? PATCH_Z : axis == Y ? PATCH_Y : PATCH_X;
    const int apart = axis == Z ? PATCH_Y * PATCH_X : axis == Y ? PATCH_X : 1;
    $bits firsts = 0, cells = 0;
    FOR(cell, 0, PATCH_Z * PATCH_Y * PATCH_X) firsts |= ($bits)(cell / apart % patch == 0) << cell;
    UNROLL_BY(1) for (index_t i = greatest(first - start, 0); i < least(end - start, patch); i++) cells |= firsts << i * apart;
    return cells;
}

// Mailboxes have aligned rows, but the caller's arrays may not.
enum { CALLERS_GRAIN = IS_RAGGED ? 1 : GRAIN };

// Visits each `count` cells of which any is in the set. Worked out once for the whole launch, their addresses and
// tests would crowd out the fields.
#define EACH_GRAIN(which, place, count, pitch, ...)                                                                    \
    {                                                                                                                  \
        enum { MOVED = count };                                                                                        \
        index_t first[3] = {z, y, x};                                                                                  \
        u32 low_cells = (u32)which, high_cells = (u32)((u64)which >> 32);                                              \
        FOR(axis, 0, 3) if (HAS(GRID_AXES, axis)) FORGET(first[axis]);                                                 \
        FORGET(low_cells);                                                                                             \
        FORGET(high_cells);                                                                                            \
        FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y) FOR(grains, 0, PATCH_X / MOVED) {                                      \
            const int cx = grains * MOVED;                                                                             \
            const index_t at = (place(Z, first[Z] + cz) * SIZE(Y) + place(Y, first[Y] + cy)) * pitch + place(X, first[X] + cx); \
            if (ANY_IS_IN(((u64)high_cells << 32 | low_cells), IS_RAGGED ? MOVED : 1)) { __VA_ARGS__ }                 \
        }                                                                                                              \
    }
#define INSIDE(axis, i) (HAS(GRID_AXES, axis) ? i : 0)
#define WRAPPED(axis, i) INSIDE(axis, coordinate(CONTEXT, axis, i))
#define NEAREST(axis, i) source_index(CONTEXT, axis, i, axis == X ? MOVED : 1)
#define FETCH(T, into, buffer) LOAD_GRAIN(T, MOVED, &into[cz][cy][cx], (const T *)BUFFER(buffer) + at)
#define POST(T, HELD, buffer)                                                                                          \
    {                                                                                                                  \
        T posted[MOVED];                                                                                               \
        FOR(i, 0, MOVED) posted[i] = HELD(cx + i);                                                                     \
        STORE_GRAIN(T, MOVED, (T *)BUFFER(buffer) + at, posted)                                                        \
    }
// All loads are under way before the first is needed.
#define FETCH_PARKED(T, HELD, buffer, which, ...)                                                                      \
    {                                                                                                                  \
        T fetched[PATCH_Z][PATCH_Y][PATCH_X] = {0};                                                                    \
        EACH_GRAIN(which, __VA_ARGS__, FETCH(T, fetched, buffer))                                                      \
        EACH_CELL if (IS_IN(which)) HELD(cx) = fetched[cz][cy][cx];                                                    \
    }

INLINE void meet_grid(u32 *arrivals, u32 meetings) {
    BLOCK_BARRIER();
    if (THREAD == 0 && BLOCKS > 1) arrive(arrivals), await_all(arrivals, meetings);
    BLOCK_BARRIER();
}

// Each block posts its partial result with the round's number in both halves, so that one trip to the cache brings
// the value and the news that it is there. A block can be at most one round ahead, so two boards are enough.
INLINE u64 *board(PARAMETERS, u32 round, int reduction, int block) {
    return (u64 *)BUFFER(BUFFER_COUNT - 1) + 2 * (((round & 1) * MOST_REDUCTIONS + reduction) * BLOCKS + block);
}

INLINE void post_part(PARAMETERS, u32 round, int reduction, word part) {
    const u64 low = part.bits << 32 | round, high = part.bits >> 32 << 32 | round, *to = board(CONTEXT, round, reduction, BLOCK);
    if (THREAD == 0) asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(low), "l"(high) : "memory");
}

// NVRTC 13 never finishes compiling a loop around one load with two results.
INLINE u64 load_fresh(const u64 *from) {
    u64 bits;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(bits) : "l"(from) : "memory");
    return bits;
}

INLINE word await_part(PARAMETERS, u32 round, int reduction, int block) {
    const u64 *from = board(CONTEXT, round, reduction, block);
    u64 low, high;
    do low = load_fresh(from), high = load_fresh(from + 1);
    while ((u32)low != round || (u32)high != round);
    return word{high >> 32 << 32 | low >> 32};
}

// Runs up to `passes` turns of the program's loops.
ENTRY {
    ENTER;
    word s[STATE_WORDS];
    FOR(i, 0, KEPT_WORDS) s[i] = old_state[i];
    int place = WARP_UNIFORM(s[STATE_PLACE].as_i32), turns = 0, turn = 0;
    u32 round = 0, meetings = 0;

    const int member = THREAD % TEAM_SIZE, teams = THREADS / TEAM_SIZE;
    const int number = BLOCK * teams + (teams > 1 ? WARP_UNIFORM(THREAD / TEAM_SIZE) : 0);
    $patch
    const $bits all = ~($bits)0;
    $bits owned = all, needed = tile.own_end[X] > tile.own_first[X] ? all : 0, core = all;
    FOR(axis, 0, 3) if (HAS(GRID_AXES, axis)) {
        const word *tiling = a + $argument + PASS_TILINGS + axis * TILING_WORDS;
        const index_t before = (index_t)tiling[TILING_HALO].as_i64, start = axis == Z ? z : axis == Y ? y : x;
        const index_t after = (index_t)(tiling[TILING_EXTENT].as_i64 - tiling[TILING_STRIDE].as_i64) - before;
        const index_t first = tile.own_first[axis], end = tile.own_end[axis];
        const bool is_first = !HAS(PERIODIC_AXES, axis) && first == 0, is_last = !HAS(PERIODIC_AXES, axis) && end == SIZE(axis);
        owned &= cells_between(axis, start, first, end);
        core &= cells_between(axis, start, is_first ? first : first + after, is_last ? end : end - before);
        needed &= HAS(PERIODIC_AXES, axis) ? cells_between(axis, start, first - before, end + after)
                                           : cells_between(axis, start, 0, SIZE(axis));
    }
    const $bits rim = owned & ~core, halo = needed & ~owned; // Other tiles need the rim.
    const bool crosses_seam = IS_RAGGED && GRAIN > 1 && HAS(PERIODIC_AXES, X) && (tile.first[X] < 0 || tile.end[X] > SIZE(X));
    $setup
    // The halos of written fields may be loaded too late here, but they are renewed before each use.
    $loads
    if (MOST_REDUCTIONS && BLOCKS > 1) {
        FOR(i, 0, 2 * MOST_REDUCTIONS) post_part(CONTEXT, i % 2, i / 2, word{0});
        meet_grid(arrivals, ++meetings);
        round = 1;
    }

    $loops

leave:
    EACH_GRAIN(owned, INSIDE, CALLERS_GRAIN, SIZE(X),$stores)
    if (THREAD == 0 && BLOCK == 0) {
        s[STATE_PLACE].as_i32 = place;
        s[STATE_PASS].as_i32 = place ? IDLE_PASS : NO_PASS;
        s[STATE_PASSES].as_u32 = old_state[STATE_PASSES].as_u32 + turns;
        FOR(i, 0, KEPT_WORDS) new_state[i] = s[i];
        UNROLL_BY(1) for (int i = KEPT_WORDS; i < STATE_WORDS; i++) new_state[i] = old_state[i];
    }
}
