#include "files/elements.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int BLOCK = 1024;

struct element element_of(gstep_type type) {
    return (struct element){gstep_type_name(type)[0], (int)gstep_type_size(type)};
}

// Any byte may stand for true in a file, so bools are always looked at.
bool is_stored_as(struct element element, gstep_type type) {
    return element.kind == element_of(type).kind && element.size == element_of(type).size && type != GSTEP_BOOL;
}

static float half_to_float(unsigned bits) {
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? fraction ? NAN : INFINITY
                                : ldexpf((float)(exponent ? fraction + 1024 : 2 * fraction), (int)exponent - 25);
    return bits >> 15 ? -size : size;
}

#define KIND(kind, size) ((kind) << 4 | (size))
#define WIDEN(type, function)                                                                                          \
    for (size_t i = 0; i < count; i++) to[i] = (double)function(((const type *)from)[i]);                              \
    break

void elements_widen(struct element element, const void *from, double *to, size_t count) {
    switch (KIND(element.kind, element.size)) {
    case KIND('b', 1): WIDEN(uint8_t, !!);
    case KIND('u', 1): WIDEN(uint8_t, );
    case KIND('u', 2): WIDEN(uint16_t, );
    case KIND('u', 4): WIDEN(uint32_t, );
    case KIND('u', 8): WIDEN(uint64_t, );
    case KIND('i', 1): WIDEN(int8_t, );
    case KIND('i', 2): WIDEN(int16_t, );
    case KIND('i', 4): WIDEN(int32_t, );
    case KIND('i', 8): WIDEN(int64_t, );
    case KIND('f', 2): WIDEN(uint16_t, half_to_float);
    case KIND('f', 4): WIDEN(float, );
    default: WIDEN(double, );
    }
}

static bool outgrows_double(struct element element) { return element.size == 8 && element.kind != 'f'; }

long double element_read(struct element element, const void *bytes) {
    if (outgrows_double(element))
        return element.kind == 'u' ? (long double)*(const uint64_t *)bytes : (long double)*(const int64_t *)bytes;
    double value;
    elements_widen(element, bytes, &value, 1);
    return value;
}

bool element_write(gstep_type type, long double value, void *bytes) {
    if (type == GSTEP_F32) return isfinite(*(float *)bytes = (float)value) || !isfinite(value);
    if (type == GSTEP_F64) return isfinite(*(double *)bytes = (double)value) || !isfinite(value);
    if (!(value >= -0x1p63L && value < 0x1p63L)) return false;
    int64_t integer = (int64_t)value;
    switch (type) {
    case GSTEP_BOOL: return (*(uint8_t *)bytes = integer != 0) == value;
    case GSTEP_U8: return (*(uint8_t *)bytes = (uint8_t)integer) == value;
    case GSTEP_I32: return (*(int32_t *)bytes = (int32_t)integer) == value;
    case GSTEP_U32: return (*(uint32_t *)bytes = (uint32_t)integer) == value;
    default: return (*(int64_t *)bytes = integer) == value;
    }
}

void elements_swap_bytes(void *elements, int size, size_t count) {
    uint16_t *short_ones = elements;
    uint32_t *middle_ones = elements;
    uint64_t *long_ones = elements;
    if (size == 2)
        for (size_t i = 0; i < count; i++) short_ones[i] = __builtin_bswap16(short_ones[i]);
    if (size == 4)
        for (size_t i = 0; i < count; i++) middle_ones[i] = __builtin_bswap32(middle_ones[i]);
    if (size == 8)
        for (size_t i = 0; i < count; i++) long_ones[i] = __builtin_bswap64(long_ones[i]);
}

// The usual conversions, in loops that vectorise. False if the block must be gone through one by one.
static bool convert_quickly(struct element element, const void *from, gstep_type type, void *to, size_t count) {
    if (type == GSTEP_F64) return elements_widen(element, from, to, count), true;
    if (type == GSTEP_BOOL && element.kind == 'b') {
        for (size_t i = 0; i < count; i++) ((uint8_t *)to)[i] = ((const uint8_t *)from)[i] != 0;
        return true;
    }
    if (type != GSTEP_F32 || outgrows_double(element)) return false;
    double wide[BLOCK];
    int infinities = 0;
    elements_widen(element, from, wide, count);
    for (size_t i = 0; i < count; i++) infinities += fabsf(((float *)to)[i] = (float)wide[i]) == INFINITY;
    return !infinities;
}

size_t elements_convert(struct element element, const void *from, gstep_type type, void *to, size_t count) {
    size_t from_size = (size_t)element.size, to_size = gstep_type_size(type);
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t end = smaller(first + BLOCK, count);
        if (convert_quickly(element, (const char *)from + first * from_size, type, (char *)to + first * to_size,
                            end - first))
            continue;
        for (size_t i = first; i < end; i++)
            if (!element_write(type, element_read(element, (const char *)from + i * from_size),
                               (char *)to + i * to_size))
                return i;
    }
    return count;
}

char *element_text(gstep_type type, const void *bytes, char text[NUMBER_BYTES]) {
    long double value = element_read(element_of(type), bytes);
    if (element_of(type).kind != 'f') return snprintf(text, NUMBER_BYTES, "%lld", (long long)value), text;
    if (isnan(value)) return snprintf(text, NUMBER_BYTES, "nan"), text;
    for (int digits = type == GSTEP_F32 ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, NUMBER_BYTES, "%.*g", digits, (double)value);
        if ((type == GSTEP_F32 ? strtof(text, nullptr) : strtod(text, nullptr)) == value) break;
    }
    return text;
}

char *shape_text(int rank, const int64_t *shape, char text[SHAPE_BYTES]) {
    snprintf(text, SHAPE_BYTES, "%s", rank ? "" : "one number");
    for (int axis = 0; axis < rank; axis++)
        append(text, SHAPE_BYTES, "%s%lld", axis ? "x" : "", (long long)shape[axis]);
    return text;
}

size_t layout_count(const gstep_layout *layout) {
    size_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++) count *= (size_t)layout->shape[axis];
    return count;
}

size_t layout_bytes(const gstep_layout *layout) { return layout_count(layout) * gstep_type_size(layout->type); }
