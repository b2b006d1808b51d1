// Two cells in each u32: loading their bytes, and comparing them.

// Bytes stay in the word that they came in until they are needed, so that nothing waits for the load.
INLINE u32 load_bytes(GLOBAL const u8 *from, int count) {
    return count == 4 ? *(GLOBAL const u32 *)from : count == 2 ? *(GLOBAL const unsigned short *)from : *from;
}
#define BYTE_AHEAD(words) (words[cy][cx / GRAIN] >> cx % GRAIN * 8 & 0xFF)

#if IS_CUDA
INLINE u32 halves_eq(u32 p, u32 q) {
    asm("set.eq.u32.f16x2 %0, %0, %1;" : "+r"(p) : "r"(q));
    return p;
}
INLINE u32 halves_lt(u32 p, u32 q) {
    asm("set.lt.u32.f16x2 %0, %0, %1;" : "+r"(p) : "r"(q));
    return p;
}
#else
INLINE u32 halves_lt(u32 p, u32 q) { return (~((p | 0x80008000) - q) >> 15 & 0x10001) * 0xFFFF; }
INLINE u32 halves_eq(u32 p, u32 q) { return halves_lt(p ^ q, 0x10001); }
#endif
INLINE u32 halves_add(u32 p, u32 q) { return p + q; }
INLINE u32 halves_le(u32 p, u32 q) { return ~halves_lt(q, p); }
