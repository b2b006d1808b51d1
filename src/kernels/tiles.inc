// Pass $pass: each team keeps a tile in registers for several steps.
INLINE void pass$pass(PARAMETERS) {
    enum { $shape };
    const int depth = s[STATE_DEPTH].as_i32, member = THREAD % TEAM_SIZE, teams = THREADS / TEAM_SIZE;
    int turn = 0;
    $arrays
    for (index_t number = BLOCK * teams + (teams > 1 ? THREAD / TEAM_SIZE : 0); number < (index_t)a[$argument + PASS_TASKS].as_i64;
         number += BLOCKS * teams) {
        const struct tile tile = find_tile(CONTEXT, $argument, number);
        const index_t z = tile.first[Z] + member / (TEAM_Y * TEAM_X) * PATCH_Z;
        const index_t y = tile.first[Y] + member / TEAM_X % TEAM_Y * PATCH_Y;
        const index_t x = tile.first[X] + member % TEAM_X * PATCH_X;
        $declarations
        FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y) FOR(grains, 0, PATCH_X / GRAIN) {
            const int cx = grains * GRAIN;
            const index_t at = source_row(CONTEXT, z + cz, y + cy) + source_index(CONTEXT, X, x + cx, GRAIN);
            $loads
        }

        bool is_interior = true;
        FOR(axis, 0, 3) is_interior &= interior$pass(CONTEXT, axis, tile.first[axis], tile.end[axis] - 1);
        if (BRANCHES_AROUND_BARRIERS && is_interior) {
            const bool edge = false;
            UNROLL_BY($unroll) for (int k = 0; k < depth; k++) {
                $step
            }
        } else {
            const bool edge = BRANCHES_AROUND_BARRIERS || !is_interior;
            UNROLL_BY($unroll) for (int k = 0; k < depth; k++) {
                $step
            }
        }

        FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y) FOR(grains, 0, PATCH_X / GRAIN) {
            const int cx = grains * GRAIN;
            const index_t at = ((z + cz) * SIZE(Y) + y + cy) * SIZE(X) + x + cx;
            if (owns(&tile, Z, z + cz) && owns(&tile, Y, y + cy) && owns(&tile, X, x + cx)) {
                $stores
            }
        }
    }
}

