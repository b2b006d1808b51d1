// What to write in place of the names that NumPy and MATLAB users try first.
#include "lang/lowering.h"

#include "support/integers.h"

#include <string.h>

static const struct {
    const char *names, *advice;
} foreign[] = {
    {" roll circshift ", "Shift a `periodic` field: NumPy's `roll(u, 1, axis=0)` is `u[-1, 0]`."},
    {" pad ", "Give the field a boundary rule, such as `edge`, and shift it."},
    {" diff gradient del2 ", "Subtract shifts, as in `u[0, 1] - u`."},
    {" flip flipud fliplr transpose ", "Read by position, as in `u(ny - 1 - y, x)`."},
    {" arange linspace meshgrid ", "Compute it from the cell's index, as in `x*dx`."},
    {" zeros ones zeros_like ones_like ", "Write the number itself, which stands for every cell."},
    {" arcsin arccos arctan arctan2 ", "Write `asin`, `acos`, `atan` or `atan2`."},
    {" pow power square ", "Write `a**b`."},
    {" mod fmod remainder ", "Write `a % b`."},
    {" log2 log10 ", "Divide two logarithms, as in `log(a)/log(10)`."},
    {" hypot ", "Write `sqrt(a*a + b*b)`."},
    {" fabs absolute ", "Write `abs(a)`."},
    {" isnan isinf ", "Write `a != a` for NaN, or `not isfinite(a)`."},
    {" float double float32 float64 int ", "Cast with a type's name, as in `real(a)`, `f64(a)` or `i32(a)`."},
    {" rand randn random ", "Write `uniform()` or `normal()`."},
};

const char *advice_for_foreign_name(struct arena *arena, const char *name) {
    const char *padded = arena_format(arena, " %s ", name);
    for (int i = 0; i < COUNT_OF(foreign) && !arena->failed; i++)
        if (strstr(foreign[i].names, padded)) return foreign[i].advice;
    return nullptr;
}
