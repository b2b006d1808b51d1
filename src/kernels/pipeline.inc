// Pass $pass: sweeps over a tile in the cache, each of STEPS steps that stay in registers.
INLINE void sweep$pass(PARAMETERS, const struct tile *tile, const lane_index *xs, int done, int depth, const bool near_wall,
                       int wall_first, int wall_end) {
    enum { $shape };
    $arrays
    $joins
    $declarations
    int first = -BEFORE;
    while (first < VECTORS + STEPS * LAG + LATEST_INPUT) {
        int end = near_wall && first < wall_first ? wall_first : VECTORS + STEPS * LAG + LATEST_INPUT;
        if (!near_wall || first < wall_first || first >= wall_end) {
            const int edge = 0;
            for (; first < end; first += UNROLLED) {
                $rows
            }
        } else {
            const int edge = ANY_EDGE;
            for (; first < wall_end; first += UNROLLED) {
                $rows
            }
        }
    }
}

SEPARATE void pass$pass(const word *given, word *s, char *scratch, i64 task) {
    OWN_ARGUMENTS(given);
    enum { $shape, END = VECTORS + STEPS * LAG + LATEST_INPUT };
    const struct tile tile = find_tile(CONTEXT, $argument, (index_t)task);
    const int depth = s[STATE_DEPTH].as_i32;
    lane_index *xs = (lane_index *)(scratch + $coordinates) + PAD;
    char *work = scratch + $work;
    $arrays
    if ($numbered) number_row(CONTEXT, xs, tile.first[X], VECTORS, -PAD, VECTORS + PAD);
    $loads

    // The turns of a sweep in which some step is at a vector that has a cell near a wall.
    int wall_first = END, wall_end = -BEFORE;
    for (int lane = 0; lane < RUN; lane++) {
        const index_t start = tile.first[X] + lane * VECTORS;
        if (interior$pass(CONTEXT, X, start - PAD, start + VECTORS + PAD)) continue;
        for (int j = -PAD; j < VECTORS + PAD; j++) {
            if (interior$pass(CONTEXT, X, xs[j][lane], xs[j][lane])) continue;
            wall_first = (int)least(wall_first, j - UNROLLED + 1);
            wall_end = (int)greatest(wall_end, least(j + STEPS * LAG + 1, END));
        }
    }
    for (int done = 0; done < depth; done += STEPS) {
        bool is_short = depth - done < STEPS;
        sweep$pass(CONTEXT, &tile, xs, done, depth - done, is_short || wall_first < wall_end, is_short ? -BEFORE : wall_first, is_short ? END : wall_end);
    }
    $stores
}

