$rows {
    // Kept from step to step, the tests would cost more than they do afresh.
    int first = x;
    FORGET(first);
    $T total = $identity;
    FOR(cx, 0, PATCH_X) total = (u32)(first + cx) < (u32)SIZE(X) ? combine$name(total, $cell) : total;
    UNROLL for (int apart = 1; apart < TEAM_X; apart *= 2) total = combine$name(total, ($T)LANE_SWAP(total, apart));
    FOR(cx, 0, PATCH_X) $cell = total;
}
