// Numbers from files, as a program's types.
#include "npy.h"

#include <math.h>
#include <string.h>

struct element element_of(gstep_type type) {
    return (struct element){gstep_type_name(type)[0], (int)gstep_type_size(type), false};
}

static float half_to_float(unsigned bits) {
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? fraction ? NAN : INFINITY
                                : ldexpf((float)(exponent ? fraction + 1024 : 2 * fraction), (int)exponent - 25);
    return bits >> 15 ? -size : size;
}

long double element_read(struct element element, const void *bytes) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } number = {0};
    for (int i = 0; i < element.size; i++)
        number.bits = number.bits << 8 | ((const uint8_t *)bytes)[element.is_big_endian ? i : element.size - 1 - i];
    int spare_bits = 64 - 8 * element.size;
    switch (element.kind) {
    case 'b': return number.bits != 0;
    case 'u': return (long double)number.bits;
    case 'i': return (long double)((int64_t)(number.bits << spare_bits % 64) >> spare_bits % 64);
    default:
        return element.size == 2 ? half_to_float((unsigned)number.bits) : element.size == 4 ? number.f32 : number.f64;
    }
}

bool element_write(gstep_type type, long double value, void *bytes) {
    if (type == GSTEP_F32) return isfinite(*(float *)bytes = (float)value) || !isfinite(value);
    if (type == GSTEP_F64) return isfinite(*(double *)bytes = (double)value) || !isfinite(value);
    if (!(value >= -0x1p63L && value < 0x1p63L)) return false;
    int64_t integer = (int64_t)value;
    memcpy(bytes, &integer, gstep_type_size(type));
    return element_read(element_of(type), bytes) == value;
}
