// Two or four cells in each u32 lane: their arithmetic, and moving their rows.
#define PACKED_OPERATIONS(parts, T)                                                                                    \
    typedef T parts __attribute__((vector_size(sizeof(vu32))));                                                        \
    INLINE vu32 parts##_add(vu32 p, vu32 q) { return (vu32)((parts)p + (parts)q); }                                    \
    INLINE vu32 parts##_eq(vu32 p, vu32 q) { return (vu32)((parts)p == (parts)q); }                                    \
    INLINE vu32 parts##_lt(vu32 p, vu32 q) { return (vu32)((parts)p < (parts)q); }                                     \
    INLINE vu32 parts##_le(vu32 p, vu32 q) { return (vu32)((parts)p <= (parts)q); }
PACKED_OPERATIONS(halves, short)
PACKED_OPERATIONS(bytes, u8)

#define LOAD_PACKED_ROW(T, row, source)                                                                                \
    {                                                                                                                  \
        vu8 own[PARTS][VECTORS];                                                                                       \
        FOR(part, 0, PARTS) load_row_u8(own[part], VECTORS, (const u8 *)(source), tile[part].first[X], SIZE(X), work); \
        for (int j = 0; j < VECTORS; j++) {                                                                            \
            vu32 all = {0};                                                                                            \
            FOR(part, 0, PARTS) all |= (vu32)from_bytes(own[part][j]) << 32 / PARTS * part;                            \
            (row)[j] = all;                                                                                            \
        }                                                                                                              \
    }
#define STORE_PACKED_ROW(T, target, row)                                                                               \
    {                                                                                                                  \
        vu8 own[PARTS][VECTORS];                                                                                       \
        for (int j = 0; j < VECTORS; j++) FOR(part, 0, PARTS) own[part][j] = to_bytes((vi32)((row)[j] >> 32 / PARTS * part)); \
        FOR(part, 0, PARTS) store_row_u8((u8 *)(target), &tile[part], own[part], VECTORS, work);                       \
    }
