// The whole program as one function. Each thread has its own copy of the state, and its patch of every field.

enum { $team, PARKING_OFFSET = $parking, KEPT_WORDS = $kept };

#define EACH_CELL FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y) FOR(cx, 0, PATCH_X)
#define PARKED(T, words, cx) \
    ((T *)(scratch + PARKING_OFFSET + 4 * words * PATCH_Z * PATCH_Y * PATCH_X * THREADS))[((cz * PATCH_Y + cy) * PATCH_X + cx) * THREADS + THREAD]
$held

// Some cells of a patch, as a bit for each plane, row and column. A patch is at most 64 long.
struct marks {
    $bits on[3];
};

#define ON(marks, axis, i) ((marks.on[axis] >> (i)) & 1)
#define ON_ALL(marks) (ON(marks, Z, cz) && ON(marks, Y, cy) && ON(marks, X, cx))
#define ON_ANY(marks) (ON(marks, Z, cz) || ON(marks, Y, cy) || ON(marks, X, cx))

// Worked out once, the addresses of all grains would crowd out the fields.
#define EACH_GRAIN(condition, ...)                                                                                     \
    {                                                                                                                  \
        index_t first_z = z, first_y = y, first_x = x;                                                                 \
        FORGET(first_z); FORGET(first_y); FORGET(first_x);                                                             \
        FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y) FOR(grains, 0, PATCH_X / GRAIN) {                                      \
            const int cx = grains * GRAIN;                                                                             \
            const index_t from = source_row(CONTEXT, first_z + cz, first_y + cy) + source_index(CONTEXT, X, first_x + cx, GRAIN); \
            const index_t to = ((first_z + cz) * SIZE(Y) + first_y + cy) * SIZE(X) + first_x + cx;                     \
            if (condition) { __VA_ARGS__ }                                                                             \
        }                                                                                                              \
    }
#define FETCH(T, HELD, buffer)                                                                                         \
    {                                                                                                                  \
        T fetched[GRAIN];                                                                                              \
        LOAD_GRAIN(T, GRAIN, fetched, (const T *)BUFFER(buffer) + from)                                                \
        FOR(i, 0, GRAIN) HELD(cx + i) = fetched[i];                                                                    \
    }
#define POST(T, HELD, buffer)                                                                                          \
    {                                                                                                                  \
        T posted[GRAIN];                                                                                               \
        FOR(i, 0, GRAIN) posted[i] = HELD(cx + i);                                                                     \
        STORE_GRAIN(T, GRAIN, (T *)BUFFER(buffer) + to, posted)                                                        \
    }

INLINE void meet_grid(struct grid_barrier *barrier) {
    BLOCK_BARRIER();
    if (THREAD == 0 && BLOCKS > 1) arrive(barrier), await_all(barrier);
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
    int place = WARP_UNIFORM(s[STATE_PLACE].as_i32), turns = 0, turn = 0, mailbox = 0;
    u32 round = 0;

    const int member = THREAD % TEAM_SIZE, teams = THREADS / TEAM_SIZE;
    const int number = BLOCK * teams + (teams > 1 ? WARP_UNIFORM(THREAD / TEAM_SIZE) : 0);
    $patch
    struct marks owned = {}, rim = {}, needed = {}; // Other tiles need the rim, and this one its halo.
    FOR(axis, 0, 3) {
        const word *tiling = a + $argument + PASS_TILINGS + axis * TILING_WORDS;
        const bool has_halos = HAS(PERIODIC_AXES, axis) || tiling[TILING_COUNT].as_i64 > 1;
        const index_t before = has_halos ? (index_t)tiling[TILING_HALO].as_i64 : 0;
        const index_t after = has_halos ? (index_t)(tiling[TILING_EXTENT].as_i64 - tiling[TILING_STRIDE].as_i64) - before : 0;
        const int patch = axis == Z ? PATCH_Z : axis == Y ? PATCH_Y : PATCH_X;
        UNROLL_BY(1) for (int cell = 0; cell < patch && number < count_tiles(CONTEXT, $argument); cell++) {
            const index_t i = (axis == Z ? z : axis == Y ? y : x) + cell, first = tile.own_first[axis], end = tile.own_end[axis];
            const bool exists = HAS(PERIODIC_AXES, axis) || (i >= 0 && i < SIZE(axis));
            owned.on[axis] |= ($bits)owns(&tile, axis, i) << cell;
            rim.on[axis] |= ($bits)(i < first + after || i >= end - before) << cell;
            needed.on[axis] |= ($bits)(exists && i >= first - before && i < end + after) << cell;
        }
    }
    $setup
    // The halos of written fields may be loaded too late here, but they are renewed before each use.
    EACH_GRAIN(true, $loads)
    if (MOST_REDUCTIONS && BLOCKS > 1) {
        FOR(i, 0, 2 * MOST_REDUCTIONS) post_part(CONTEXT, i % 2, i / 2, word{0});
        meet_grid(&barrier);
        round = 1;
    }

    $loops

leave:
    EACH_GRAIN(ON_ALL(owned), $stores)
    if (THREAD == 0 && BLOCK == 0) {
        s[STATE_PLACE].as_i32 = place;
        s[STATE_PASS].as_i32 = place ? IDLE_PASS : NO_PASS;
        s[STATE_PASSES].as_u32 = old_state[STATE_PASSES].as_u32 + turns;
        FOR(i, 0, KEPT_WORDS) new_state[i] = s[i];
        for (int i = KEPT_WORDS; i < STATE_WORDS; i++) new_state[i] = old_state[i];
    }
}
