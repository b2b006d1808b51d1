// Level $level of step k, on the rows of the wave that lie between `low` and `high`.
INLINE void wave${pass}_$level(PARAMETERS, const struct tile *tile, const index_t *low, const index_t *high, index_t front, int k,
                               const lane_index *xs, const bool *near_wall) {
    enum { $shape };
    // Most of a short row is near a wall, so there the usual cell keeps its tests along x.
    enum { USUAL_EDGE = $tests_columns && (VECTORS <= 2 * UNROLLED || VECTORS <= SHORT_ROW) ? 1 << X : 0 };
    const index_t start = front - k * LAG - $lag;
    const bool wave_is_interior = WAVE > JAM && interior$pass(CONTEXT, Z, start, start + WAVE - 1);
    $places
    for (i64 turn = 0, end = least(WAVE, high[Z] - start); turn < end; turn += JAM) {
        const index_t z = start + turn;
        if (z + JAM <= low[Z]) continue;
        $slabs
        index_t zs[JAM];
        FOR(r, 0, JAM) zs[r] = coordinate(CONTEXT, Z, z + r);
        const bool z_is_interior = wave_is_interior || interior$pass(CONTEXT, Z, z, z + JAM - 1);
        for (index_t y = low[Y]; y < (HAS(GRID_AXES, Y) ? high[Y] : low[Y] + 1); y++) {
            const index_t row = HAS(GRID_AXES, Y) ? y - tile->first[Y] : 0, cell_y = coordinate(CONTEXT, Y, y);
            const bool is_interior = z_is_interior && interior$pass(CONTEXT, Y, y, y);
            $row_values
            for (i64 j = 0; j < VECTORS; j += UNROLLED) {
                $results
                if (is_interior && (USUAL_EDGE || !($tests_columns && near_wall[j / UNROLLED]))) {
                    const int edge = USUAL_EDGE;
                    $compute
                } else {
                    const int edge = ANY_EDGE;
                    $compute
                }
                $keep
            }
            $records
            $joins
        }
    }
}

