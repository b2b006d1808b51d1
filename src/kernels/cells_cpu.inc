// Where the stretch of cells from `first` ends in which every test of pass $pass has its usual answer.
INLINE index_t usual_end$pass(PARAMETERS, int axis, index_t first) {
    index_t end = SIZE(axis);
    $tests
    return end;
}

$storage void pass$pass(const word *given, word *s, char *scratch, i64 task) {
    OWN_ARGUMENTS(given);
    enum { SHAPE = $shape, SKIPS_TESTS = $skips_tests };
    const i64 tasks = a[$argument + PASS_TASKS].as_i64;
    const index_t planes = VIEW_SIZE(SHAPE, Z), rows = VIEW_SIZE(SHAPE, Y), row_runs = (VIEW_SIZE(SHAPE, X) + RUN - 1) / RUN;
    const index_t runs = planes * rows * row_runs, start = (index_t)(task * runs / tasks), last_whole = SIZE(X) - RUN - $after;
    // A band of rows goes through all the planes before the next, so that the planes around it stay in the cache.
    const index_t band_rows = HAS(GRID_AXES, Y) ? (index_t)a[$argument + PASS_DEPTH].as_i64 : 1;
    index_t band = HAS(GRID_AXES, Y) ? start / row_runs / (band_rows * planes) * band_rows : 0;
    index_t height = HAS(GRID_AXES, Y) ? least(band_rows, rows - band) : 1, in_band = start / row_runs - band * planes;
    index_t plane = in_band / height, row = in_band % height, column = start % row_runs;
    $setup
    for (index_t left = (index_t)((task + 1) * runs / tasks) - start; left > 0; column = 0) {
        const index_t z = plane - VIEW_PAD(SHAPE, Z), y = band + row - VIEW_PAD(SHAPE, Y), count = least(left, row_runs - column);
        const bool is_usual = SKIPS_TESTS && usual_end$pass(CONTEXT, Z, z) > z && usual_end$pass(CONTEXT, Y, y) > y;
        for (index_t first = column * RUN - VIEW_PAD(SHAPE, X), stop = first + count * RUN; first < stop;) {
            const index_t last = least(last_whole, stop - RUN);
            if (first < $before || first > last) {
                run$pass(CONTEXT, z, y, first, false, ANY_EDGE$arguments);
                first += RUN;
                continue;
            }
            const index_t last_usual = least(last, usual_end$pass(CONTEXT, X, first) - RUN);
            if (is_usual && first <= last_usual)
                for (; first <= last_usual; first += RUN) run$pass(CONTEXT, z, y, first, true, 0$arguments);
            else // The next usual stretch may be near, but looking for it in every run would be slow.
                for (index_t end = is_usual ? least(last, first + 3 * RUN) : last; first <= end; first += RUN)
                    run$pass(CONTEXT, z, y, first, true, ANY_EDGE$arguments);
        }
        left -= count;
        if (++row == height) row = 0, plane++;
        if (HAS(GRID_AXES, Y) && plane == planes) plane = 0, band += height, height = least(band_rows, rows - band);
    }
    $totals
}

