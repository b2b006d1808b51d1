// Numbers, as the host and every device see them. Needs i64 and u64, which each dialect spells its own way.
typedef unsigned char b8; // A bool: 0 or 1.
typedef unsigned char u8;
typedef int i32;
typedef unsigned u32;
typedef float f32;
#ifndef WITHOUT_F64
typedef double f64;
#endif

// One number of any type, in the low bytes.
typedef union {
    u64 bits;
    b8 as_b8;
    u8 as_u8;
    i32 as_i32;
    u32 as_u32;
    i64 as_i64;
    f32 as_f32;
#ifndef WITHOUT_F64
    f64 as_f64;
#endif
} word;

enum rule { RULE_NONE, RULE_PERIODIC, RULE_SYMMETRIC, RULE_REFLECT, RULE_EDGE, RULE_CONSTANT };
