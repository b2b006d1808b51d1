$storage void pass$pass(PARAMETERS) {
    enum { SHAPE = $shape };
    // A reduction's tasks are fixed by the grid, so that its order does not depend on how many blocks there are.
    const index_t tasks = $reduces ? (index_t)a[$argument + PASS_TASKS].as_i64 : BLOCKS;
    const index_t row_runs = (VIEW_SIZE(SHAPE, X) + RUN - 1) / RUN;
    const index_t runs = a[$argument + PASS_TASKS].as_i64 ? VIEW_SIZE(SHAPE, Z) * VIEW_SIZE(SHAPE, Y) * row_runs : 0;
    for (index_t task = BLOCK; task < tasks; task += BLOCKS) {
        $setup
        for (index_t run = task * THREADS + THREAD; run < runs; run += tasks * THREADS) {
            index_t row = HAS(GRID_AXES, Z) ? (index_t)((unsigned_index)run / (unsigned_index)row_runs) : 0;
            index_t z = (index_t)((unsigned_index)row / (unsigned_index)VIEW_SIZE(SHAPE, Y)), y = row - z * VIEW_SIZE(SHAPE, Y);
            index_t first = (run - row * row_runs) * RUN - VIEW_PAD(SHAPE, X);
            z -= VIEW_PAD(SHAPE, Z), y -= VIEW_PAD(SHAPE, Y);
            if ((HAS(GRID_AXES, Z) && !VIEW_PAD(SHAPE, X)) || (first >= 0 && first + RUN <= SIZE(X)))
                run$pass(CONTEXT, z, y, first, true$arguments);
            else
                run$pass(CONTEXT, z, y, first, false$arguments);
        }
        $totals
    }
}

