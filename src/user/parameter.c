#include "user/parameter.h"

#include "support/integers.h"

#include <string.h>

// Arrays have no i8 or u64, so a pointer to those takes the type of the same bits.
static gstep_type type_of(int class, size_t bytes, bool is_pointer) {
    if (class == GRID_BOOLEAN) return GSTEP_BOOL;
    if (class == GRID_FLOATING) return bytes == 4 ? GSTEP_F32 : GSTEP_F64;
    if (class == GRID_OTHER) return GSTEP_REAL;
    if (bytes == 4) return class == GRID_SIGNED ? GSTEP_I32 : GSTEP_U32;
    if (bytes == 1 && (is_pointer || class == GRID_UNSIGNED)) return GSTEP_U8;
    return bytes == 8 && (is_pointer || class == GRID_SIGNED) ? GSTEP_I64 : GSTEP_REAL;
}

gstep_parameter parameter_of_size(const char *name, size_t size) {
    gstep_parameter parameter = {.name = name, .size = size, .lowest = INT64_MIN, .highest = INT64_MAX};
    if (size && size < 8) {
        parameter.lowest = -((int64_t)1 << (8 * size - 1));
        parameter.highest = ((int64_t)1 << 8 * size) - 1;
    }
    return parameter;
}

gstep_parameter parameter_from_code(const char *name, unsigned code) {
    int class = (int)(code % GRID_CLASSES);
    size_t bytes = code / GRID_CODE_BYTES;
    gstep_type type = type_of(class, bytes, code & GRID_POINTER);
    if (code & GRID_POINTER)
        return (gstep_parameter){name, GSTEP_KIND_ARRAY, type, sizeof(void *), .is_const = code & GRID_CONST};
    if (class == GRID_OTHER || class == GRID_FLOATING)
        return (gstep_parameter){name, class == GRID_OTHER ? GSTEP_KIND_BYTES : GSTEP_KIND_REAL, type, bytes};

    gstep_parameter parameter = parameter_of_size(name, bytes);
    parameter.kind = GSTEP_KIND_INTEGER;
    parameter.type = type;
    if (class == GRID_SIGNED) parameter.highest = -(parameter.lowest + 1);
    if (class != GRID_SIGNED) parameter.lowest = 0;
    if (class == GRID_BOOLEAN) parameter.highest = 1;
    return parameter;
}

unsigned code_of_type(const char *word, size_t length) {
    static const struct {
        unsigned bytes, class;
        const char *words[3];
    } types[] = {
        {1, GRID_SIGNED, {"char", "int8_t"}},   {1, GRID_UNSIGNED, {"uchar", "uint8_t"}},
        {2, GRID_SIGNED, {"short", "int16_t"}}, {2, GRID_UNSIGNED, {"ushort", "uint16_t"}},
        {4, GRID_SIGNED, {"int", "int32_t"}},   {4, GRID_UNSIGNED, {"uint", "uint32_t"}},
        {8, GRID_SIGNED, {"long", "int64_t"}},  {8, GRID_UNSIGNED, {"ulong", "uint64_t", "size_t"}},
        {4, GRID_FLOATING, {"float"}},          {8, GRID_FLOATING, {"double"}},
        {1, GRID_BOOLEAN, {"bool", "_Bool"}},
    };
    for (int i = 0; i < COUNT_OF(types); i++)
        for (int k = 0; k < 3 && types[i].words[k]; k++)
            if (strlen(types[i].words[k]) == length && !memcmp(types[i].words[k], word, length))
                return types[i].bytes * GRID_CODE_BYTES + types[i].class;
    return 0;
}
