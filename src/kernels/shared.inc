// Routines that the host and every device compile from this one text. Needs types.inc, INLINE and RARE.

// Where no cell stands in for an index, the nearest one does, so that the read is at least safe.
INLINE bool takes_nearest(int rule) { return rule == RULE_NONE || rule == RULE_EDGE || rule == RULE_CONSTANT; }

RARE i64 fold_outside(i64 i, i64 size, int rule) {
    i64 period = rule == RULE_PERIODIC ? size : rule == RULE_SYMMETRIC ? 2 * size : 2 * size - 2;
    if (size <= 1) return 0;
    if (takes_nearest(rule)) return i < 0 ? 0 : size - 1;
    if (i < -period || i >= 2 * period) i %= period;
    i += i < 0 ? period : i >= period ? -period : 0;
    return i < size ? i : period - i - (rule == RULE_SYMMETRIC);
}

// The cell that stands in for index `i` under the rules of the axis's two sides.
INLINE i64 fold(i64 i, i64 size, int low_rule, int high_rule) {
    if (takes_nearest(low_rule) && takes_nearest(high_rule)) return i < 0 || size < 1 ? 0 : i < size ? i : size - 1;
    return (u64)i < (u64)size ? i : fold_outside(i, size, i < 0 ? low_rule : high_rule);
}

// One half of a Philox4x32-10 block (Salmon et al., SC 2011). Cell and step each get 48 bits of the counter.
INLINE u64 philox(i64 seed, i64 step, i64 draw, i64 cell, int half_block) {
    u32 key0 = (u32)seed, key1 = (u32)((u64)seed >> 32);
    u32 a = (u32)cell, b = (u32)((u64)cell >> 32) | (u32)((u64)step >> 32) << 16, c = (u32)step, d = (u32)draw;
    for (int round = 0; round < 10; round++) {
        u64 first = (u64)0xD2511F53U * a, second = (u64)0xCD9E8D57U * c;
        a = (u32)(second >> 32) ^ b ^ key0;
        b = (u32)second;
        c = (u32)(first >> 32) ^ d ^ key1;
        d = (u32)first;
        key0 += 0x9E3779B9U;
        key1 += 0xBB67AE85U;
    }
    return half_block ? (u64)c << 32 | d : (u64)a << 32 | b;
}

INLINE f32 uniform_f32(u64 random) { return (f32)(i32)(random >> 40) * 0x1p-24F; }
#ifndef WITHOUT_F64
INLINE f64 uniform_f64(u64 random) { return (f64)(i64)(random >> 11) * 0x1p-53; }
#endif
