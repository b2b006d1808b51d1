$storage void pass$pass(const word *given, word *s, char *scratch, i64 task) {
    OWN_ARGUMENTS(given);
    enum { SHAPE = $shape };
    const i64 tasks = a[$argument + PASS_TASKS].as_i64;
    const index_t band_rows = (index_t)a[$argument + PASS_DEPTH].as_i64;
    const index_t row_runs = (VIEW_SIZE(SHAPE, X) + RUN - 1) / RUN;
    const index_t runs = VIEW_SIZE(SHAPE, Z) * VIEW_SIZE(SHAPE, Y) * row_runs, last_whole = SIZE(X) - RUN - $after;
    $setup
    for (index_t run = (index_t)(task * runs / tasks), end = (index_t)((task + 1) * runs / tasks); run < end;) {
        index_t row = run / row_runs, count = least(end - run, row_runs - run % row_runs);
        // A band of rows goes through all the planes before the next, so that the planes around it stay in the cache.
        const index_t band = HAS(GRID_AXES, Y) ? row / (band_rows * VIEW_SIZE(SHAPE, Z)) * band_rows : 0;
        const index_t height = HAS(GRID_AXES, Y) ? least(band_rows, VIEW_SIZE(SHAPE, Y) - band) : 1, in_band = row - band * VIEW_SIZE(SHAPE, Z);
        index_t z = in_band / height - VIEW_PAD(SHAPE, Z), y = band + in_band % height - VIEW_PAD(SHAPE, Y);
        index_t first = run % row_runs * RUN - VIEW_PAD(SHAPE, X), stop = first + count * RUN;
        for (run += count; first < stop; first += RUN) {
            if (first >= $before)
                for (index_t last = least(last_whole, stop - RUN); first <= last; first += RUN) run$pass(CONTEXT, z, y, first, true$arguments);
            if (first < stop) run$pass(CONTEXT, z, y, first, false$arguments);
        }
    }
    $totals
}

