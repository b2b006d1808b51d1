// The least and greatest values of a result, and those that are not finite.
#include "files/result.h"

#include <math.h>

enum { BLOCK = 1024, LANES = 32 };

struct scan {
    struct range *range;
    struct element element;
};

struct range empty_range(void) {
    return (struct range){INFINITY, -INFINITY, 0, 0};
}

static void include(struct range *range, double value) {
    range->nans += isnan(value) != 0;
    range->infinities += isinf(value) != 0;
    if (isfinite(value) && value < range->low) range->low = value;
    if (isfinite(value) && value > range->high) range->high = value;
}

// Every run ends with this pass over its fields, so it keeps lanes apart, which lets it vectorise. A product with
// zero shows a value that is not finite, and then the whole block is left to the slow way.
#define DEFINE_QUICK_SCAN(name, type)                                                                                  \
    static bool name(struct range *range, const type *values) {                                                        \
        type low[LANES], high[LANES], zero[LANES] = {0};                                                               \
        for (int lane = 0; lane < LANES; lane++) low[lane] = high[lane] = *values;                                     \
        for (const type *row = values; row < values + BLOCK; row += LANES)                                             \
            _Pragma("GCC unroll 1") for (int lane = 0; lane < LANES; lane++) {                                         \
                low[lane] = low[lane] < row[lane] ? low[lane] : row[lane];                                             \
                high[lane] = high[lane] > row[lane] ? high[lane] : row[lane];                                          \
                zero[lane] += 0 * row[lane];                                                                           \
            }                                                                                                          \
        for (int lane = 0; lane < LANES; lane++)                                                                       \
            if (zero[lane] != 0) return false;                                                                         \
        for (int lane = 0; lane < LANES; lane++) {                                                                     \
            if (low[lane] < range->low) range->low = low[lane];                                                        \
            if (high[lane] > range->high) range->high = high[lane];                                                    \
        }                                                                                                              \
        return true;                                                                                                   \
    }

DEFINE_QUICK_SCAN(scan_floats, float)
DEFINE_QUICK_SCAN(scan_doubles, double)

static void scan_block(const struct scan *scan, const void *values, size_t count) {
    if (count == BLOCK && is_stored_as(scan->element, GSTEP_F32) && scan_floats(scan->range, values)) return;
    double wide[BLOCK];
    elements_widen(scan->element, values, wide, count);
    if (count == BLOCK && scan_doubles(scan->range, wide)) return;
    for (size_t i = 0; i < count; i++) include(scan->range, wide[i]);
}

static exit_status scan_piece(void *context, const void *bytes, size_t byte_count) {
    const struct scan *scan = context;
    size_t size = (size_t)scan->element.size, count = byte_count / size;
    for (size_t first = 0; first < count; first += BLOCK)
        scan_block(scan, (const char *)bytes + first * size, smaller(count - first, BLOCK));
    return EXIT_OK;
}

exit_status range_extend(struct range *range, const struct result *result) {
    return result_stream(result, scan_piece, &(struct scan){range, element_of(result->layout.type)});
}

char *nonfinite_text(const struct range *range, char text[SHAPE_BYTES]) {
    *text = '\0';
    if (range->nans) append(text, SHAPE_BYTES, "%zu NaN%s", range->nans, range->infinities ? " and " : "");
    if (range->infinities)
        append(text, SHAPE_BYTES, "%zu infinit%s", range->infinities, range->infinities == 1 ? "y" : "ies");
    return text;
}
