// Pass $pass: pushes one wave of rows after another through all the steps.
SEPARATE void pass$pass(const word *given, word *restrict s, char *restrict scratch, i64 task) {
    OWN_ARGUMENTS(given);
    enum { $shape };
    const int reach[2][3] = {$reach}, growth[2][3] = {$growth}, margin[3] = {$margin};
    struct tile tile[PARTS];
    FOR(part, 0, PARTS) tile[part] = find_twin(CONTEXT, $argument, (index_t)task, PARTS, part);
    const int depth = s[STATE_DEPTH].as_i32;
    lane_index *xs = (lane_index *)(scratch + $coordinates);
    char *work = scratch + $work;
    bool near_wall[VECTORS / UNROLLED] = {0};
    FOR(part, 0, PARTS) {
        lane_index *own = xs + part * VECTORS;
        if ($numbered) number_row(CONTEXT, own, tile[part].first[X], VECTORS, 0, VECTORS);
        if (interior$pass(CONTEXT, X, tile[part].first[X], tile[part].end[X] - 1)) continue;
        for (int j = 0; j < VECTORS; j++)
            for (int lane = 0; lane < RUN; lane++) near_wall[j / UNROLLED] |= !interior$pass(CONTEXT, X, own[j][lane], own[j][lane]);
    }

// The rows that matter when `left` steps are still to come after this one.
#define FIND_ROWS(left)                                                                                                \
    index_t low[2], high[2];                                                                                           \
    FOR(axis, 0, 2) {                                                                                                  \
        low[axis] = greatest(tile->own_first[axis] - reach[0][axis] - (left) * growth[0][axis], tile->first[axis]);    \
        high[axis] = least(tile->own_end[axis] + reach[1][axis] + (left) * growth[1][axis], tile->end[axis]);          \
        if (!HAS(PERIODIC_AXES, axis)) high[axis] = least(high[axis], SIZE(axis) + margin[axis]);                      \
    }
#define EACH_ROW(start, low, high)                                                                                     \
    for (index_t z = greatest(start, low[Z]); z < least((start) + WAVE, high[Z]); z++)                                 \
        for (index_t y = low[Y], row = y - tile->first[Y]; y < high[Y]; y++, row++)
#define PREFETCH_WAVE(array, start, low, high)                                                                         \
    FOR(part, 0, PARTS) prefetch_rows(CONTEXT, (const char *)array, sizeof *array, &tile[part], start, WAVE, low, high, VECTORS * RUN, k, depth);

    for (index_t front = tile->first[Z] - LAG; front - depth * LAG < tile->own_end[Z]; front += WAVE) {
        FIND_ROWS(depth - 1)
        $loads
        for (int k = 0; k < depth; k++) {
            $prefetches
            FIND_ROWS(depth - 1 - k)
            $levels
        }
        $stores
    }
#undef FIND_ROWS
#undef EACH_ROW
#undef PREFETCH_WAVE
}

