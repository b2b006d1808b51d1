INLINE v$T combine_vectors$name(v$T p, v$T q) { return $combine; }

// Folds the upper half of the lanes onto the lower, until one is left.
INLINE $T combine_lanes$name(v$T p) {
    UNROLL for (int apart = RUN / 2; apart; apart /= 2) p = combine_vectors$name(p, LANEWISE(v$T, p[lane ^ apart]));
    return PACK_$T(p)[0];
}
