// Runs a program on the caller's own data through the C API.
#include <gridstep.h>

#include <stdio.h>

constexpr int NY = 200;
constexpr int NX = 300;
constexpr int CELLS = NY * NX;

static const char source[] = "param rate = 0.1\n"
                             "field u: f32[y, x] symmetric\n"
                             "step:\n"
                             "    u += rate*(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4*u)\n";

int main(void) {
    static float u[NY][NX];
    u[NY / 2][NX / 2] = 1000;

    gstep_program *program = nullptr;
    gstep_device *device = nullptr;
    gstep_array *array = nullptr;
    gstep_simulation *simulation = nullptr;
    gstep_report report;
    bool failed = gstep_program_parse(source, "heat", &program) || gstep_device_open("auto", &device) ||
                  gstep_array_create(device, &(gstep_layout){GSTEP_F32, 2, {NY, NX}}, &array) ||
                  gstep_array_write(array, 0, CELLS, u) ||
                  gstep_simulation_create(program, device, &(gstep_binding){"u", array}, 1, nullptr, &simulation) ||
                  gstep_simulation_set(simulation, "rate", 0.2) || gstep_simulation_run(simulation, 1000, &report) ||
                  gstep_array_read(array, 0, CELLS, u);
    if (failed)
        fprintf(stderr, "%s\n", gstep_last_error());
    else
        printf("centre %.3f after %d steps on %s\n", u[NY / 2][NX / 2], (int)report.steps, gstep_device_id(device));

    gstep_simulation_release(simulation);
    gstep_array_release(array);
    gstep_device_release(device);
    gstep_program_release(program);
    return failed;
}
