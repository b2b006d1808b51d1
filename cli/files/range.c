// The least and greatest values of a result, and those that are not finite.
#include "files/result.h"

#include <math.h>

constexpr int BLOCK = 4096;
constexpr int LINE = 64;
constexpr int CHAINS = 4;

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

#define PICK(mask, a, b) (typeof(a))(((mask) & (typeof(mask))(a)) | (~(mask) & (typeof(mask))(b)))

// Every run ends with this pass over its fields, so it is not left to the compiler to vectorise. A product with zero
// shows a value that is not finite, and then the whole block is left to the slow way.
#define DEFINE_QUICK_SCAN(name, type)                                                                                  \
    static bool name(struct range *range, const type *values) {                                                        \
        typedef type vector __attribute__((vector_size(LINE / CHAINS), aligned(sizeof(type)), may_alias));             \
        const vector *line = (const vector *)values, *end = (const vector *)(values + BLOCK);                          \
        vector low[CHAINS], high[CHAINS], zero[CHAINS] = {};                                                           \
        for (int i = 0; i < CHAINS; i++) low[i] = high[i] = line[i];                                                   \
        for (; line < end; line += CHAINS) {                                                                           \
            __builtin_prefetch((void *)((uintptr_t)line + 4096));                                                      \
            _Pragma("GCC unroll 4") for (int i = 0; i < CHAINS; i++) {                                                 \
                low[i] = PICK(low[i] < line[i], low[i], line[i]);                                                      \
                high[i] = PICK(high[i] > line[i], high[i], line[i]);                                                   \
                zero[i] += 0 * line[i];                                                                                \
            }                                                                                                          \
        }                                                                                                              \
        for (int i = 1; i < CHAINS; i++) zero[0] += zero[i];                                                           \
        for (size_t lane = 0; lane < sizeof(vector) / sizeof(type); lane++)                                            \
            if (zero[0][lane] != 0) return false;                                                                      \
        for (int i = 0; i < CHAINS; i++)                                                                               \
            for (size_t lane = 0; lane < sizeof(vector) / sizeof(type); lane++)                                        \
                include(range, low[i][lane]), include(range, high[i][lane]);                                           \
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
