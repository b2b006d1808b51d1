// The first part of a portable kernel's prelude: what every dialect builds on. All inner names start with grid_ or
// GRID_, to leave the rest to the user.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;

// A NaN wins, as it does in gridstep's programs.
#define GRID_SUM(a, b) ((a) + (b))
#define GRID_MIN(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))
#define GRID_MAX(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define GRID_SECOND(a, b) (b)

// An atomic operation that the device has, on a type of the same bits.
#define GRID_ATOMIC(name, T, AS, function)                          \
    GRID_FUNCTION T GRID_NAME(name, T)(GLOBAL T *place, T value) { \
        return (T)function((GLOBAL AS *)place, (AS)value);          \
    }
#define GRID_ATOMIC_CAS(T, AS, function)                                            \
    GRID_FUNCTION T GRID_NAME(grid_cas, T)(GLOBAL T *place, T expected, T value) { \
        return (T)function((GLOBAL AS *)place, (AS)expected, (AS)value);            \
    }

// One that it lacks. Bits are compared, since a NaN never equals itself.
#define GRID_RETRIED(name, T, BITS, combine)                                                     \
    GRID_FUNCTION T GRID_NAME(name, T)(GLOBAL T *place, T value) {                              \
        union { T number; BITS bits; } old, next;                                                \
        for (old.bits = *(volatile GLOBAL BITS *)place;;) {                                      \
            next.number = combine(old.number, value);                                            \
            if (next.bits == old.bits) return old.number;                                        \
            BITS seen = GRID_NAME(grid_cas, BITS)((GLOBAL BITS *)place, old.bits, next.bits);    \
            if (seen == old.bits) return old.number;                                             \
            old.bits = seen;                                                                     \
        }                                                                                        \
    }
#define GRID_RETRIED_EXTREMES(T, BITS) \
    GRID_RETRIED(grid_lower, T, BITS, GRID_MIN) GRID_RETRIED(grid_raise, T, BITS, GRID_MAX)
#define GRID_RETRIED_FLOAT(T, BITS) GRID_RETRIED_EXTREMES(T, BITS) GRID_RETRIED(grid_exchange, T, BITS, GRID_SECOND)
