// Two cells in each u32 lane: moving their rows, and comparing them.
typedef short halves __attribute__((vector_size(sizeof(vu32))));
#define halves_eq(p, q) ((vu32)((halves)(p) == (halves)(q)))
#define halves_lt(p, q) ((vu32)((halves)(p) < (halves)(q)))
#define halves_le(p, q) ((vu32)((halves)(p) <= (halves)(q)))

#define LOAD_PACKED_ROW(T, row, source)                                                                                \
    FOR(part, 0, 2) {                                                                                                  \
        vu8 bytes[VECTORS];                                                                                            \
        load_row_u8(bytes, VECTORS, (const u8 *)(source), tile[part].first[X], SIZE(X), work);                         \
        for (int j = 0; j < VECTORS; j++) (row)[j] = part ? (row)[j] | (vu32)from_bytes(bytes[j]) << 16 : (vu32)from_bytes(bytes[j]); \
    }
#define STORE_PACKED_ROW(T, target, row)                                                                               \
    FOR(part, 0, 2) {                                                                                                  \
        vu8 bytes[VECTORS];                                                                                            \
        for (int j = 0; j < VECTORS; j++) bytes[j] = to_bytes((vi32)((row)[j] >> 16 * part));                          \
        store_row_u8((u8 *)(target), &tile[part], bytes, VECTORS, work);                                               \
    }
