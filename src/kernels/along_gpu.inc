// Pass $pass: a reduction along axes. A group of threads shares each result; its size depends only on the grid.
INLINE void pass$pass(PARAMETERS) {
    enum { SHAPE = $shape, BUSY_THREADS = 1 << 16 };
    GLOBAL const $S *from = SLOT($S, $source);
    GLOBAL $T *to = SLOT($T, $target);
    LOCAL $T *totals = (LOCAL $T *)scratch;
    index_t results = 1, cells = 1;
    FOR(axis, 0, 3) results *= VIEW_SIZE(SHAPE, axis), cells *= HAS(SHAPE, axis) ? SIZE(axis) : 1;
    int group = 1;
    while (group < THREADS && group < cells && ((i64)results * group < BUSY_THREADS || (HAS(SHAPE, X) && group < 32))) group *= 2;

    // Neighbouring threads take neighbouring cells: of one result if x is reduced, else of neighbouring results.
    const int each = THREADS / group, spacing = HAS(SHAPE, X) ? 1 : each;
    const int member = THREAD / spacing % group, own = HAS(SHAPE, X) ? THREAD / group : THREAD % each;
    for (index_t first = BLOCK * each; first < results; first += BLOCKS * each) {
        $T total = $identity;
        for (index_t cell = member; cell < cells && first + own < results; cell += group) {
            index_t result_rest = first + own, cell_rest = cell, at = 0, stride = 1;
            FOR(step, 0, 3) {
                const int axis = X - step;
                at += (HAS(SHAPE, axis) ? cell_rest : result_rest) % SIZE(axis) * stride;
                cell_rest /= HAS(SHAPE, axis) ? SIZE(axis) : 1, result_rest /= VIEW_SIZE(SHAPE, axis), stride *= axis == X ? PITCH : SIZE(axis);
            }
            total = combine$name(total, ($T)from[at]);
        }
        totals[THREAD] = total;
        BLOCK_BARRIER();
        if (member == 0 && first + own < results) {
            for (int other = 1; other < group; other++) total = combine$name(total, totals[THREAD + other * spacing]);
            to[(first + own) / VIEW_SIZE(SHAPE, X) * VIEW_PITCH(SHAPE) + (first + own) % VIEW_SIZE(SHAPE, X)] = total;
        }
        BLOCK_BARRIER();
    }
}

