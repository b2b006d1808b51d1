// Pass $pass: each team keeps a tile in registers for several steps.
INLINE void pass$pass(PARAMETERS) {
    enum { $shape };
    const int depth = WARP_UNIFORM(s[STATE_DEPTH].as_i32), member = THREAD % TEAM_SIZE, teams = THREADS / TEAM_SIZE;
    int turn = 0;
    $arrays
    for (index_t number = BLOCK * teams + (teams > 1 ? WARP_UNIFORM(THREAD / TEAM_SIZE) : 0); number < (index_t)a[$argument + PASS_TASKS].as_i64;
         number += BLOCKS * teams) {
        $patch
        $declarations
        FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y) FOR(grains, 0, PATCH_X / GRAIN) {
            const int cx = grains * GRAIN;
            const index_t at = source_row(CONTEXT, z + cz, y + cy) + source_index(CONTEXT, X, x + cx, GRAIN);
            $loads
        }

        $interior
        $variants

        FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y) {
            const int cx = 0;
            const index_t at = ((z + cz) * SIZE(Y) + y + cy) * PITCH + x;
            const bool is_owned = owns(&tile, Z, z + cz) && owns(&tile, Y, y + cy);
            $stores
        }
    }
}

