INLINE $T combine$name($T p, $T q) { return $combine; }

// Gives every thread of the block the combination of all their values, in a fixed order.
INLINE $T combine_block$name(PARAMETERS, $T value) {
#if IS_CUDA
    enum { WARPS = THREADS / 32 };
    $T *totals = ($T *)(scratch + SCRATCH_BYTES - COMBINING_BYTES), each[WARPS];
    BLOCK_BARRIER();
    FOR(i, 0, 5) value = combine$name(value, ($T)LANE_SWAP(value, 16 >> i));
    if (THREAD % 32 == 0) totals[THREAD / 32] = value;
    BLOCK_BARRIER();
    FOR(i, 0, WARPS) each[i] = totals[i];
    UNROLL for (int apart = 1; apart < WARPS; apart *= 2)
        UNROLL for (int i = 0; i + apart < WARPS; i += 2 * apart) each[i] = combine$name(each[i], each[i + apart]);
    value = each[0];
#elif THREADS > 1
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

