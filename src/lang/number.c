#include "lang/number.h"

#include "lang/graph.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#define INLINE static inline
#define RARE static
#include "kernels/shared.inc"

static const struct {
    const char *name;
    size_t size;
    int64_t lowest, highest;
} types[] = {
    [GSTEP_REAL] = {"real", 0, 0, 0},        [GSTEP_BOOL] = {"bool", 1, 0, 1},
    [GSTEP_U8] = {"u8", 1, 0, UINT8_MAX},    [GSTEP_I32] = {"i32", 4, INT32_MIN, INT32_MAX},
    [GSTEP_U32] = {"u32", 4, 0, UINT32_MAX}, [GSTEP_I64] = {"i64", 8, INT64_MIN, INT64_MAX},
    [GSTEP_F32] = {"f32", 4, 0, 0},          [GSTEP_F64] = {"f64", 8, 0, 0},
};

const char *gstep_type_name(gstep_type type) { return (unsigned)type <= GSTEP_F64 ? types[type].name : nullptr; }
size_t gstep_type_size(gstep_type type) { return (unsigned)type <= GSTEP_F64 ? types[type].size : 0; }
int64_t integer_lowest(gstep_type type) { return types[type].lowest; }
int64_t integer_highest(gstep_type type) { return types[type].highest; }

int64_t fold_index(int64_t index, int64_t size, enum rule low, enum rule high) { return fold(index, size, low, high); }

word word_from_integer(gstep_type type, int64_t value) {
    word result = {};
    switch (type) {
    case GSTEP_BOOL: result.as_b8 = value & 1; break;
    case GSTEP_U8: result.as_u8 = (u8)value; break;
    case GSTEP_I32:
    case GSTEP_U32: result.as_u32 = (u32)value; break;
    case GSTEP_F32: result.as_f32 = (f32)value; break;
    case GSTEP_F64: result.as_f64 = (f64)value; break;
    default: result.as_i64 = value;
    }
    return result;
}

word word_from_float(gstep_type type, double value) {
    word result = {};
    if (type == GSTEP_F32)
        result.as_f32 = (f32)value;
    else
        result.as_f64 = value;
    return result;
}

int64_t word_integer(gstep_type type, word value) {
    switch (type) {
    case GSTEP_BOOL:
    case GSTEP_U8: return value.as_u8;
    case GSTEP_I32: return value.as_i32;
    case GSTEP_U32: return value.as_u32;
    default: return value.as_i64;
    }
}

double word_float(gstep_type type, word value) {
    return type == GSTEP_F32 ? value.as_f32 : type == GSTEP_F64 ? value.as_f64 : (double)word_integer(type, value);
}

word word_load(gstep_type type, const void *array, int64_t index) {
    word result = {};
    memcpy(&result, (const char *)array + (size_t)index * types[type].size, types[type].size);
    return result;
}

void word_store(gstep_type type, void *array, int64_t index, word value) {
    memcpy((char *)array + (size_t)index * types[type].size, &value, types[type].size);
}

static double float_minimum(double a, double b) {
    if (isnan(a) || isnan(b)) return a + b;
    return a < b || (a == b && signbit(a)) ? a : b;
}

// An f32 result is this one rounded. For + - * / and sqrt, that equals working in f32.
static double float_operation(enum op op, double a, double b) {
    static double (*const functions[OP_COUNT])(double) = {
        [OP_ABS] = fabs,  [OP_FLOOR] = floor, [OP_CEIL] = ceil, [OP_ROUND] = nearbyint, [OP_SQRT] = sqrt,
        [OP_EXP] = exp,   [OP_EXPM1] = expm1, [OP_LOG] = log,   [OP_LOG1P] = log1p,     [OP_SIN] = sin,
        [OP_COS] = cos,   [OP_TAN] = tan,     [OP_ASIN] = asin, [OP_ACOS] = acos,       [OP_ATAN] = atan,
        [OP_SINH] = sinh, [OP_COSH] = cosh,   [OP_TANH] = tanh, [OP_ERF] = erf,
    };
    switch (op) {
    case OP_NEGATE: return -a;
    case OP_ADD: return a + b;
    case OP_SUBTRACT: return a - b;
    case OP_MULTIPLY: return a * b;
    case OP_DIVIDE: return a / b;
    case OP_REMAINDER: return fmod(a, b);
    case OP_MINIMUM: return float_minimum(a, b);
    case OP_MAXIMUM: return -float_minimum(-a, -b);
    case OP_POW: return pow(a, b);
    case OP_ATAN2: return atan2(a, b);
    default: assert(functions[op]); return functions[op](a);
    }
}

static uint64_t integer_operation(enum op op, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (op) {
    case OP_NEGATE: return -x;
    case OP_ADD: return x + y;
    case OP_SUBTRACT: return x - y;
    case OP_MULTIPLY: return x * y;
    case OP_DIVIDE: return (uint64_t)(a / b);
    case OP_REMAINDER: return (uint64_t)(a % b);
    case OP_MINIMUM: return a < b ? x : y;
    case OP_MAXIMUM: return a > b ? x : y;
    case OP_NOT: return ~x;
    case OP_AND: return x & y;
    case OP_OR: return x | y;
    case OP_XOR: return x ^ y;
    case OP_SHIFT_LEFT: return x << y;
    default: assert(op == OP_SHIFT_RIGHT); return (uint64_t)(a >> y);
    }
}

static bool comparison(enum op op, gstep_type type, word a, word b) {
    bool less, equal;
    if (is_float(type)) {
        less = word_float(type, a) < word_float(type, b);
        equal = word_float(type, a) == word_float(type, b);
    } else {
        less = word_integer(type, a) < word_integer(type, b);
        equal = word_integer(type, a) == word_integer(type, b);
    }
    return op == OP_LESS ? less : op == OP_EQUAL ? equal : less || equal;
}

static word conversion(gstep_type to, gstep_type from, word value) {
    if (!is_float(from)) return word_from_integer(to, word_integer(from, value));
    double real = word_float(from, value);
    return is_float(to) ? word_from_float(to, real) : word_from_integer(to, (int64_t)real);
}

word evaluate_operation(const struct node *node, const word *arguments) {
    gstep_type type = node->type, operand_type = node->args[0]->type;
    word a = arguments[0], b = node->args[1] ? arguments[1] : a;
    switch (node->op) {
    case OP_SELECT: return a.as_b8 ? b : arguments[2];
    case OP_CONVERT: return conversion(type, operand_type, a);
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL: return word_from_integer(type, comparison(node->op, operand_type, a, b));
    case OP_FOLD: return word_from_integer(type, fold(a.as_i64, b.as_i64, node->rules[0], node->rules[1]));
    case OP_FMA:
        if (type == GSTEP_F32) return word_from_float(type, fmaf(a.as_f32, b.as_f32, arguments[2].as_f32));
        return word_from_float(type, fma(a.as_f64, b.as_f64, arguments[2].as_f64));
    case OP_DRAW: {
        u64 random = philox(a.as_i64, b.as_i64, arguments[2].as_i64, arguments[3].as_i64, node->index);
        return word_from_float(type, type == GSTEP_F32 ? uniform_f32(random) : uniform_f64(random));
    }
    default: break;
    }
    if (is_float(type))
        return word_from_float(type, float_operation(node->op, word_float(type, a), word_float(type, b)));
    return word_from_integer(type, (int64_t)integer_operation(node->op, word_integer(type, a), word_integer(type, b)));
}
