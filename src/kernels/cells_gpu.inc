// A thread takes a run in each of a few rows along z, so that it finds their neighbours in its own cache.
$storage void pass$pass(PARAMETERS) {
    enum { SHAPE = $shape };
    // A reduction's tasks are fixed by the grid, so that its order does not depend on how many blocks there are.
    const index_t tasks = $reduces ? (index_t)a[$argument + PASS_TASKS].as_i64 : BLOCKS;
    const index_t rows = HAS(GRID_AXES, Z) ? (index_t)a[$argument + PASS_DEPTH].as_i64 : 1;
    const unsigned_index row_runs = (VIEW_SIZE(SHAPE, X) + RUN - 1) / RUN, plane_runs = VIEW_SIZE(SHAPE, Y) * row_runs;
    const index_t columns = a[$argument + PASS_TASKS].as_i64 ? (VIEW_SIZE(SHAPE, Z) + rows - 1) / rows * plane_runs : 0;
    for (index_t task = BLOCK; task < tasks; task += BLOCKS) {
        $setup
        for (index_t column = task * THREADS + THREAD; column < columns; column += tasks * THREADS) {
            const index_t layer = HAS(GRID_AXES, Z) ? column / plane_runs : 0, run = column - layer * plane_runs;
            const index_t row = HAS(GRID_AXES, Y) ? run / row_runs : 0, y = row - VIEW_PAD(SHAPE, Y);
            const index_t first = (run - row * row_runs) * RUN - VIEW_PAD(SHAPE, X);
            const index_t end = least((layer + 1) * rows, VIEW_SIZE(SHAPE, Z)) - VIEW_PAD(SHAPE, Z);
            UNROLL_BY(1) for (index_t z = layer * rows - VIEW_PAD(SHAPE, Z); z < end; z++) {
                if (((HAS(GRID_AXES, Z) || RUN == 1) && !VIEW_PAD(SHAPE, X)) || (first >= 0 && first + RUN <= SIZE(X)))
                    run$pass(CONTEXT, z, y, first, true, ANY_EDGE$arguments);
                else
                    run$pass(CONTEXT, z, y, first, false, ANY_EDGE$arguments);
            }
        }
        $totals
    }
}

