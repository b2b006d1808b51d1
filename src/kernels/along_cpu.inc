// Pass $pass: a reduction along axes. Lanes are neighbouring results or, if x is reduced, parts of one result.
SEPARATE void pass$pass(PARAMETERS, i64 task) {
    enum { SHAPE = $shape };
    const $S *from = SLOT($S, $source);
    $T *to = SLOT($T, $target);
    const i64 tasks = a[$argument + PASS_TASKS].as_i64, row_groups = (VIEW_SIZE(SHAPE, X) + RUN - 1) / RUN;
    const i64 groups = VIEW_SIZE(SHAPE, Z) * VIEW_SIZE(SHAPE, Y) * row_groups;
    for (index_t group = (index_t)(task * groups / tasks), last = (index_t)((task + 1) * groups / tasks); group < last; group++) {
        const index_t row = group / (index_t)row_groups;
        index_t first[3] = {row / VIEW_SIZE(SHAPE, Y), row % VIEW_SIZE(SHAPE, Y), group % (index_t)row_groups * RUN}, end[3];
        FOR(axis, 0, 3) end[axis] = HAS(SHAPE, axis) ? SIZE(axis) : least(first[axis] + (axis == X ? RUN : 1), SIZE(axis));
        v$T totals = splat_$T($identity);
        for (index_t z = first[Z]; z < end[Z]; z++) {
            for (index_t y = first[Y]; y < end[Y]; y++) {
                for (index_t x = first[X]; x < end[X]; x += RUN) {
                    const $S *in_row = from + (z * SIZE(Y) + y) * PITCH + x;
                    packed_$S run = PACK_$S(splat_$S($nothing));
                    if (x + RUN <= end[X])
                        run = *(const packed_$S *)in_row;
                    else
                        __builtin_memcpy(&run, in_row, (end[X] - x) * sizeof($S));
                    totals = combine_vectors$name(totals, $converted);
                }
            }
        }
        if (HAS(SHAPE, X))
            to[row] = combine_lanes$name(totals);
        else
            for (index_t x = first[X]; x < end[X]; x++) to[row * PITCH + x] = PACK_$T(totals)[x - first[X]];
    }
}
