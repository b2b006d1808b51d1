FOR(r, 0, JAM) {
    const v$T identity = splat_$T($identity);
    const bool is_whole = tile->first[X] == 0 && SIZE(X) == VECTORS * RUN;
    v$T *cells = $row, parts[UNROLLED];
    FOR(u, 0, UNROLLED) parts[u] = identity;
    for (int j = 0; j < VECTORS; j += UNROLLED) FOR(u, 0, UNROLLED) {
        const vu32 x = (u32)(tile->first[X] + j + u) + VECTORS * (vu32){LANES(LANE_NUMBER)};
        const v$T inside = is_whole ? cells[j + u] : BLEND(v$T, $S, MASK(x < (u32)SIZE(X)), cells[j + u], identity);
        parts[u] = combine_vectors$name(parts[u], inside);
    }
    FOR(u, 1, UNROLLED) parts[0] = combine_vectors$name(parts[0], parts[u]);
    cells[0] = splat_$T(combine_lanes$name(parts[0]));
}
