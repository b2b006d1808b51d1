// Pass $pass: a reduction along axes. Lanes are neighbouring results or, if x is reduced, parts of one result.
SEPARATE void pass$pass(PARAMETERS, i64 task) {
    enum { SHAPE = $shape, WIDTH = 32 };
    const $S *from = SLOT($S, $source);
    $T *to = SLOT($T, $target);
    const i64 tasks = a[$argument + PASS_TASKS].as_i64, row_groups = (VIEW_SIZE(SHAPE, X) + WIDTH - 1) / WIDTH;
    const i64 groups = VIEW_SIZE(SHAPE, Z) * VIEW_SIZE(SHAPE, Y) * row_groups;
    for (i64 group = task * groups / tasks; group < (task + 1) * groups / tasks; group++) {
        index_t row = (index_t)(group / row_groups);
        index_t first[3] = {row / VIEW_SIZE(SHAPE, Y), row % VIEW_SIZE(SHAPE, Y), (index_t)(group % row_groups) * WIDTH}, end[3];
        FOR(axis, 0, 3) end[axis] = HAS(SHAPE, axis) ? SIZE(axis) : least(first[axis] + (axis == X ? WIDTH : 1), SIZE(axis));
        $T totals[WIDTH];
        for (int lane = 0; lane < WIDTH; lane++) totals[lane] = $identity;
        for (index_t z = first[Z]; z < end[Z]; z++) {
            for (index_t y = first[Y]; y < end[Y]; y++) {
                for (index_t x = first[X]; x < end[X]; x += WIDTH) {
                    const $S *cells = from + (z * SIZE(Y) + y) * SIZE(X) + x;
                    const int count = (int)least(end[X] - x, WIDTH);
                    PRAGMA(omp simd)
                    for (int lane = 0; lane < count; lane++) totals[lane] = combine$name(totals[lane], ($T)cells[lane]);
                }
            }
        }
        for (int lane = 1; HAS(SHAPE, X) && lane < least(SIZE(X), WIDTH); lane++) totals[0] = combine$name(totals[0], totals[lane]);
        for (index_t x = first[X]; x < least(first[X] + WIDTH, VIEW_SIZE(SHAPE, X)); x++) to[row * VIEW_SIZE(SHAPE, X) + x] = totals[x - first[X]];
    }
}

