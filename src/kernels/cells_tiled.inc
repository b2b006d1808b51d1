// Threads take the cells that they would hold if the grid were resident, so that sums have the same order either way.
$storage void pass$pass(PARAMETERS) {
    enum { $team };
    for (index_t task = BLOCK; task < (index_t)a[$argument + PASS_TASKS].as_i64; task += BLOCKS) {
        $setup
        const int member = THREAD % TEAM_SIZE, number = task * (THREADS / TEAM_SIZE) + THREAD / TEAM_SIZE;
        $patch
        UNROLL_BY(1) for (int cell = 0; cell < PATCH_Z * PATCH_Y * PATCH_X; cell++) {
            const int cz = cell / (PATCH_Y * PATCH_X), cy = cell / PATCH_X % PATCH_Y, cx = cell % PATCH_X;
            if (owns_cell(&tile, z + cz, y + cy, x + cx))
                run$pass(CONTEXT, z + cz, y + cy, x + cx, true, ANY_EDGE$arguments);
        }
        $totals
    }
}
