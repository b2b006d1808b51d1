// y = a*x + y with typed memory: the compiler checks each copy, and arrays are freed at the end of their scope.
#include <gridstep_typed.h>

#include <stdio.h>

constexpr int COUNT = 1000;

static bool print_axpy(gstep_device *device, gstep_operator *axpy) {
    GSTEP_SCOPED(host_f32) values = {};
    GSTEP_SCOPED(device_f32) x = {};
    GSTEP_SCOPED(device_f32) y = {};
    if (gstep_new(&values, device, COUNT) || gstep_new(&x, device, COUNT) || gstep_new(&y, device, COUNT)) return false;
    for (int i = 0; i < COUNT; i++) values.at[i] = (float)i;

    gstep_argument arguments[] = {gstep_real_argument("a", 2), gstep_array_argument("x", x.array)};
    if (gstep_copy(x, values) || gstep_copy(y, x) || gstep_apply(axpy, y.array, y.array, &(gstep_call){arguments, 2}) ||
        gstep_copy(values, y))
        return false;
    printf("y[%d] = %g\n", COUNT - 1, values.at[COUNT - 1]);
    return true;
}

int main(void) {
    gstep_device *device = nullptr;
    gstep_operator *axpy = nullptr;
    bool failed = gstep_device_open("auto", &device) ||
                  gstep_operator_parse("y = a*x + y", nullptr, nullptr, 0, &axpy) || !print_axpy(device, axpy);
    if (failed) fprintf(stderr, "%s\n", gstep_last_error());
    gstep_operator_release(axpy);
    gstep_device_release(device);
    return failed;
}
