// Folds the upper half of the lanes onto the lower, until one is left.
INLINE $T combine_lanes$name(v$T p) {
    UNROLL for (int apart = RUN / 2; apart; apart /= 2) {
        const v$T q = LANEWISE(v$T, p[lane ^ apart]);
        p = $combine;
    }
    return PACK_$T(p)[0];
}
