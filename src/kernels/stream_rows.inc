FOR(u, 0, UNROLLED) {
    const index_t z = first + u;
    $age
    $enter
    FOR(k, 0, STEPS) {
        $step
    }
    $leave
}
