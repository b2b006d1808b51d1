INLINE $T combine$name($T p, $T q) { return $combine; }

// Gives every thread of the block the combination of all their values, in a fixed order.
INLINE $T combine_block$name(PARAMETERS, $T value) {
#if THREADS > 1
    enum { GROUPS = 16 };
    LOCAL $T *values = (LOCAL $T *)scratch;
    values[THREAD] = value;
    BLOCK_BARRIER();
    if (THREAD < GROUPS) {
        FOR(i, 1, THREADS / GROUPS) value = combine$name(value, values[THREAD + i * GROUPS]);
        values[THREADS + THREAD] = value;
    }
    BLOCK_BARRIER();
    value = values[THREADS];
    FOR(i, 1, GROUPS) value = combine$name(value, values[THREADS + i]);
    BLOCK_BARRIER();
#endif
    return value;
}

INLINE $T combine_partials$name(PARAMETERS, int reduction, int count) {
    $T total = $identity;
    GLOBAL const word *parts = partials(CONTEXT, reduction);
    for (int i = THREAD; i < count; i += THREADS) total = combine$name(total, parts[i].as_$T);
    return combine_block$name(CONTEXT, total);
}

