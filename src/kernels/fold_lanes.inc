FOR(r, 0, JAM) {
    v$T *cells = $row, totals = splat_$T($identity);
    for (int j = 0; j < VECTORS; j++) {
        const lane_index x = tile->first[X] + j + VECTORS * (lane_index){LANES(LANE_NUMBER)};
        totals = BLEND(v$T, $S, MASK((x >= 0) & (x < SIZE(X))), $combined, totals);
    }
    cells[0] = splat_$T(combine_lanes$name(totals));
}
