// y = a*x + y as a portable kernel: example_axpy_kernel [DEVICE]
#include <gridstep.h>

#include <stdio.h>

constexpr int COUNT = 1000;

// With the file and the line, errors and debuggers point at the text below.
static const gstep_source source = {.name = "axpy",
                                    .file_name = __FILE__,
                                    .first_line = __LINE__ + 1,
                                    .code = "KERNEL void axpy(float a, const float *x, float *y, long n) {\n"
                                            "    grid_for(i, 0, n)\n"
                                            "        y[i] += a * x[i];\n"
                                            "}\n"};

int main(int count, char **arguments) {
    float values[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = (float)i;

    gstep_layout layout = {GSTEP_F32, 1, {COUNT}};
    gstep_device *device = nullptr;
    gstep_kernel *axpy = nullptr;
    gstep_array *x = nullptr, *y = nullptr;
    bool failed = gstep_device_open(count > 1 ? arguments[1] : "auto", &device) ||
                  gstep_kernel_create(device, &source, &axpy) || gstep_array_create(device, &layout, &x) ||
                  gstep_array_create(device, &layout, &y) || gstep_array_write(x, 0, COUNT, values) ||
                  gstep_array_copy(y, x, nullptr);
    gstep_value given[] = {gstep_real_value(2), gstep_array_value(x), gstep_array_value(y), gstep_integer_value(COUNT)};
    failed = failed || gstep_kernel_run(axpy, COUNT, given, 4, nullptr) || gstep_array_read(y, 0, COUNT, values);
    if (failed)
        fprintf(stderr, "%s\n", gstep_last_error());
    else
        printf("y[%d] = %g\n", COUNT - 1, values[COUNT - 1]);

    gstep_array_release(x), gstep_array_release(y);
    gstep_kernel_release(axpy);
    gstep_device_release(device);
    return failed;
}
