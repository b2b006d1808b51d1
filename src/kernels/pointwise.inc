// Pass $pass: takes a few runs of cells at a time through all the steps.
SEPARATE void pass$pass(const word *given, word *restrict s, char *scratch, i64 task) {
    OWN_ARGUMENTS(given);
    enum { VECTORS = $vectors, CAN_REST = $can_rest, SHOWS = $shows };
    const int depth = s[STATE_DEPTH].as_i32;
    const i64 tasks = a[$argument + PASS_TASKS].as_i64, row_runs = (SIZE(X) + RUN - 1) / RUN;
    const i64 runs = SIZE(Z) * SIZE(Y) * row_runs, start = task * runs / tasks;
    index_t z = start / row_runs / SIZE(Y), y = start / row_runs % SIZE(Y), first = start % row_runs * RUN;
    $arrays
    for (i64 left = (task + 1) * runs / tasks - start; left > 0;) {
        index_t zs[VECTORS], ys[VECTORS], at[VECTORS], counts[VECTORS];
        lane_index xs[VECTORS];
        FOR(u, 0, VECTORS) { // The task's last run also fills the places that are left over.
            zs[u] = z, ys[u] = y, xs[u] = LANE_X;
            at[u] = (z * SIZE(Y) + y) * PITCH + first, counts[u] = SIZE(X) - first;
            $loads
            if (--left > 0 && (first += RUN) >= SIZE(X)) {
                first = 0;
                if (++y == SIZE(Y)) y = 0, z++;
            }
        }
        // If all steps are alike, cells that one leaves as they were stay so. Fields that are only shown need the last.
        bool is_as_loaded = false;
        for (int k = 0; k < depth; k++) {
            FOR(u, 0, VECTORS) {
                $step
            }
            vb8 changed = {0};
            const bool looks = CAN_REST && k % STEPS_BETWEEN_LOOKS == 0;
            if (looks) FOR(u, 0, VECTORS) {
                $changes
            }
            FOR(u, 0, VECTORS) {
                $hand_over
            }
            if (looks && !any_cell(changed)) {
                is_as_loaded = k == 0 && !SHOWS;
                k = greatest(k, depth - 1 - SHOWS);
            }
        }
        FOR(u, 0, VECTORS) {
            $stores
        }
    }
}

