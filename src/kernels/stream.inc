// Pass $pass: each team walks a strip along z. As a row comes in, each step in flight finishes one row.
// The next row is already on its way to registers, and a later one to the cache.
INLINE void pass$pass(PARAMETERS) {
    enum { $shape };
    const int depth = WARP_UNIFORM(s[STATE_DEPTH].as_i32), member = THREAD % TEAM_SIZE, teams = THREADS / TEAM_SIZE;
    int turn = 0, row_turn = 0;
    $arrays
    for (index_t number = BLOCK * teams + (teams > 1 ? WARP_UNIFORM(THREAD / TEAM_SIZE) : 0); number < (index_t)a[$argument + PASS_TASKS].as_i64;
         number += BLOCKS * teams) {
        const struct tile tile = find_twin(CONTEXT, $argument, number, PARTS, 0);
        const struct tile twin = PARTS == 1 ? tile : find_twin(CONTEXT, $argument, number, PARTS, 1);
        const index_t y = tile.first[Y] + member / TEAM_X * PATCH_Y, x = tile.first[X] + member % TEAM_X * PATCH_X;
        const index_t twin_x = PARTS == 1 ? x : x + twin.first[X] - tile.first[X];
        const index_t plane = SIZE(Y) * PITCH, end = tile.own_end[Z] + STEPS * LAG + LATEST_INPUT;
        // A pass of fewer steps than are in flight needs the tests too, to skip the rest.
        const bool inner_strip = WARP_ALL(depth == STEPS && interior$pass(CONTEXT, Y, y, y + PATCH_Y - 1));
        const bool inner_columns = WARP_ALL(interior$pass(CONTEXT, X, x, x + PATCH_X - 1) &&
                                            interior$pass(CONTEXT, X, twin_x, twin_x + PATCH_X - 1));
        $declarations

// `across` is where the grain lies in a plane.
#define EACH_GRAIN(...)                                                                                                \
    FOR(part, 0, PARTS) FOR(cy, 0, PATCH_Y) FOR(grains, 0, PATCH_X / GRAIN) {                                         \
        const int cx = grains * GRAIN;                                                                                 \
        const index_t across = source_index(CONTEXT, Y, y + cy, 1) * PITCH + source_index(CONTEXT, X, (part ? twin_x : x) + cx, GRAIN); \
        __VA_ARGS__                                                                                                    \
    }
#define EACH_ROW(...)                                                                                                  \
    FOR(part, 0, PARTS) FOR(cy, 0, PATCH_Y) {                                                                         \
        const struct tile own_tile = part ? twin : tile;                                                               \
        const index_t own_x = part ? twin_x : x, across = (y + cy) * PITCH + own_x;                                    \
        const bool is_owned = owns(&tile, Y, y + cy);                                                                  \
        __VA_ARGS__                                                                                                    \
    }
        {
            const index_t z = tile.first[Z] - 1;
            EACH_GRAIN($fetch)
        }
        for (index_t first = tile.first[Z]; first < end; first += UNROLLED) {
            const bool inner_rows = inner_strip && interior$pass(CONTEXT, Z, first - STEPS * LAG, first + UNROLLED - 1);
            $variants
        }
#undef EACH_GRAIN
#undef EACH_ROW
    }
}

