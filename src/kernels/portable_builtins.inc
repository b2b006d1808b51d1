// The last part of a portable kernel's prelude: the names that users see. `grid_` is a parameter that the translator
// adds to each function that needs it.
#define GRID_PARAMETER __attribute__((unused)) struct grid_worker *grid_
#define worker_index() ((long)GRID_INDEX)
#define worker_count() ((long)GRID_COUNT)

#if GRID_ON_CPU
// Each worker takes one run of the range. Long ones are cut at multiples of 16, so that they share no cache line.
// Returns the end of a head that comes before the first such multiple, or else of the whole run.
GRID_FUNCTION long grid_narrow(long index, long count, long *first, long *end) {
    int shift = *end - *first >= 256 * count ? 4 : 0;
    long step = 1L << shift, base = *first & -step;
    long pieces = *end > base ? (*end - base + step - 1) >> shift : 0, each = pieces / count, rest = pieces % count;
    long low = base + step * (index * each + GRID_MIN(index, rest)), high = low + step * (each + (index < rest));
    *first = GRID_MAX(*first, low);
    *end = GRID_MIN(*end, high);
    return *first > low ? low + step : *end;
}
// The head goes apart, so that the rest has aligned vectors. If the inner loop ends early, that was a `break`.
#define GRID_LOOP(i, first, end)                                                                              \
    for (long i = (first), grid_end = (end), grid_stop = grid_narrow(GRID_INDEX, GRID_COUNT, &i, &grid_end); \
         i < grid_end; grid_stop = grid_end = i < grid_stop ? i : grid_end)                                   \
        for (; i < grid_stop; i++)
#else
// Neighbouring workers take neighbouring items, counted from a multiple of 32 so that their loads are aligned.
GRID_FUNCTION long grid_first_item(long index, long count, long first) {
    long item = (count < 32 ? first : first & -32L) + index;
    return item < first ? item + count : item;
}
#define GRID_LOOP(i, first, end) \
    for (long i = grid_first_item(GRID_INDEX, GRID_COUNT, first), grid_end = (end); i < grid_end; i += GRID_COUNT)
#endif
#ifndef grid_for
#define grid_for(i, first, end) GRID_LOOP(i, first, end)
#endif

#undef atomic_add
#undef atomic_min
#undef atomic_max
#undef atomic_and
#undef atomic_or
#undef atomic_xor
#undef atomic_exchange
#undef atomic_load
#define atomic_add(place, value) GRID_PICK(grid_add, *(place))(place, value)
#define atomic_min(place, value) GRID_PICK(grid_lower, *(place))(place, value)
#define atomic_max(place, value) GRID_PICK(grid_raise, *(place))(place, value)
#define atomic_exchange(place, value) GRID_PICK(grid_exchange, *(place))(place, value)
#define atomic_and(place, value) GRID_PICK_INTEGER(grid_and, *(place))(place, value)
#define atomic_or(place, value) GRID_PICK_INTEGER(grid_or, *(place))(place, value)
#define atomic_xor(place, value) GRID_PICK_INTEGER(grid_xor, *(place))(place, value)
#define atomic_cas(place, expected, value) GRID_PICK_INTEGER(grid_cas, *(place))(place, expected, value)
#define atomic_load(place) GRID_PICK(grid_load, *(place))(place)
#define GRID_LOAD(T) \
    GRID_FUNCTION T GRID_NAME(grid_load, T)(GLOBAL const T *place) { return *(volatile GLOBAL const T *)place; }
GRID_EACH_TYPE(GRID_LOAD)

#if GRID_SYNCS
#define GRID_REDUCTIONS(T) \
    GRID_REDUCTION(grid_total, T, GRID_SUM) GRID_REDUCTION(grid_least, T, GRID_MIN) GRID_REDUCTION(grid_most, T, GRID_MAX)
GRID_EACH_TYPE(GRID_REDUCTIONS)
#define grid_sync() grid_wait(grid_)
#define grid_sum(value) GRID_PICK(grid_total, +(value))(grid_, +(value))
#define grid_min(value) GRID_PICK(grid_least, +(value))(grid_, +(value))
#define grid_max(value) GRID_PICK(grid_most, +(value))(grid_, +(value))

// Other workers write through their own copies of a pointer, so this promise would let loads cross a sync.
#undef restrict
#define restrict
#define __restrict
#define __restrict__
#endif

#ifndef INFINITY
#define INFINITY GRID_FLOAT_OF(0x7F800000)
#define NAN GRID_FLOAT_OF(0x7FC00000)
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef INT_MAX
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LONG_MIN (-LONG_MAX - 1)
#endif
#ifndef FLT_MAX
#define FLT_MAX 3.40282347e38F
#define DBL_MAX 1.7976931348623157e308
#endif
