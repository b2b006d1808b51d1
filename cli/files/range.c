// The least and greatest values of a result, and those that are not finite.
#include "files/result.h"

#include <math.h>

constexpr int BLOCK = 4096;
constexpr int LANES = 32;

struct scan {
    struct element element;
    const char *values;
    struct range shares[MOST_SHARES];
};

struct range empty_range(void) { return (struct range){INFINITY, -INFINITY, 0, 0}; }

static void include(struct range *range, double value) {
    range->nans += isnan(value) != 0;
    range->infinities += isinf(value) != 0;
    if (isfinite(value) && value < range->low) range->low = value;
    if (isfinite(value) && value > range->high) range->high = value;
}

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

// Every run ends with this pass over its fields, so it keeps lanes apart, which lets it vectorise. A product with
// zero shows a value that is not finite, and then the whole block is left to the slow way.
#define DEFINE_QUICK_SCAN(name, type)                                                                                  \
    static bool name(struct range *range, const type *values) {                                                        \
        type low[LANES], high[LANES], zero[LANES] = {};                                                                \
        for (int i = 0; i < LANES; i++) low[i] = high[i] = *values;                                                    \
        for (const type *row = values; row < values + BLOCK; row += 4 * LANES) {                                       \
            for (size_t line = 0; line < 4 * LANES * sizeof *row; line += 64)                                          \
                __builtin_prefetch((void *)((uintptr_t)row + 4096 + line));                                            \
            _Pragma("GCC unroll 1") for (int i = 0; i < LANES; i++) {                                                  \
                type a = row[i], b = row[i + LANES], c = row[i + 2 * LANES], d = row[i + 3 * LANES];                   \
                low[i] = LESSER(low[i], LESSER(LESSER(a, b), LESSER(c, d)));                                           \
                high[i] = GREATER(high[i], GREATER(GREATER(a, b), GREATER(c, d)));                                     \
                zero[i] += 0 * (a + b + c + d);                                                                        \
            }                                                                                                          \
        }                                                                                                              \
        for (int i = 0; i < LANES; i++)                                                                                \
            if (zero[i] != 0) return false;                                                                            \
        for (int i = 0; i < LANES; i++)                                                                                \
            range->low = LESSER(range->low, low[i]), range->high = GREATER(range->high, high[i]);                      \
        return true;                                                                                                   \
    }

DEFINE_QUICK_SCAN(scan_floats, float)
DEFINE_QUICK_SCAN(scan_doubles, double)

static void scan_block(struct range *range, struct element element, const void *values, size_t count) {
    if (count == BLOCK && is_stored_as(element, GSTEP_F32) && scan_floats(range, values)) return;
    if (count == BLOCK && is_stored_as(element, GSTEP_F64) && scan_doubles(range, values)) return;
    double wide[BLOCK];
    elements_widen(element, values, wide, count);
    if (count == BLOCK && element.kind != 'f' && scan_doubles(range, wide)) return;
    for (size_t i = 0; i < count; i++) include(range, wide[i]);
}

static void scan_share(void *context, int share, size_t first, size_t bytes) {
    struct scan *scan = context;
    struct range range = scan->shares[share];
    size_t size = (size_t)scan->element.size;
    for (size_t done = 0; done < bytes; done += BLOCK * size)
        scan_block(&range, scan->element, scan->values + first + done, smaller((bytes - done) / size, BLOCK));
    scan->shares[share] = range;
}

static exit_status scan_piece(void *context, const void *bytes, size_t byte_count) {
    ((struct scan *)context)->values = bytes;
    share_out(byte_count, scan_share, context);
    return EXIT_OK;
}

void range_include(struct range *range, const struct range *other) {
    *range = (struct range){fmin(range->low, other->low), fmax(range->high, other->high), range->nans + other->nans,
                            range->infinities + other->infinities};
}

exit_status range_extend(struct range *range, const struct result *result) {
    if (result->spread) return cluster->extend_range(result->spread, range);
    struct scan scan = {element_of(result->layout.type)};
    for (int i = 0; i < MOST_SHARES; i++) scan.shares[i] = empty_range();
    TRY(result->values ? scan_piece(&scan, result->values, layout_bytes(&result->layout))
                       : result_stream(result, scan_piece, &scan));
    for (int i = 0; i < MOST_SHARES; i++) range_include(range, &scan.shares[i]);
    return EXIT_OK;
}

char *nonfinite_text(const struct range *range, char text[SHAPE_BYTES]) {
    *text = '\0';
    if (range->nans) append(text, SHAPE_BYTES, "%zu NaN%s", range->nans, range->infinities ? " and " : "");
    if (range->infinities)
        append(text, SHAPE_BYTES, "%zu infinit%s", range->infinities, range->infinities == 1 ? "y" : "ies");
    return text;
}
