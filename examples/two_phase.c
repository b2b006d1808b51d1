// One update in three forms, timed side by side: example_two_phase [DEVICE [STEPS [CELLS]...]]
#include <gridstep.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef KERNELS
#define KERNELS "examples/kernels"
#endif

static const char program_text[] = "field x: f32[i]\n"
                                   "step:\n"
                                   "    let d = (x - x[-1])/2\n"
                                   "    x[1:] = x - d\n";

struct problem {
    gstep_device *device;
    gstep_kernel *differences, *subtract, *two_phase;
    gstep_program *program;
    gstep_array *x, *d;
    int64_t cells;
};

// The queue lets each launch be issued while the one before runs.
static bool as_launch_loop(const struct problem *p, int steps) {
    gstep_value values[] = {gstep_array_value(p->x), gstep_array_value(p->d), gstep_integer_value(p->cells)};
    gstep_queue *queue;
    bool failed = gstep_queue_create(p->device, &queue);
    for (int step = 0; step < steps && !failed; step++)
        failed = gstep_kernel_run(p->differences, p->cells, values, 3, queue) ||
                 gstep_kernel_run(p->subtract, p->cells, values, 3, queue);
    failed = failed || gstep_queue_finish(queue);
    gstep_queue_release(queue);
    return failed;
}

static bool as_one_kernel(const struct problem *p, int steps) {
    gstep_value values[] = {gstep_array_value(p->x), gstep_array_value(p->d), gstep_integer_value(p->cells),
                            gstep_integer_value(steps)};
    return gstep_kernel_run(p->two_phase, p->cells, values, 4, nullptr);
}

static bool as_program(const struct problem *p, int steps) {
    gstep_simulation *simulation;
    bool failed =
        gstep_simulation_create(p->program, p->device, &(gstep_binding){"x", p->x}, 1, nullptr, &simulation) ||
        gstep_simulation_run(simulation, steps, nullptr);
    gstep_simulation_release(simulation);
    return failed;
}

static double seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Prints the time of one form, and finds a checksum of its result.
static bool time_form(bool (*form)(const struct problem *, int), const struct problem *p, int steps,
                      uint32_t *checksum) {
    size_t cells = (size_t)p->cells;
    union {
        float number;
        uint32_t bits;
    } *x = malloc(sizeof *x * cells);
    if (!x) return true;
    for (size_t i = 0; i < cells; i++) x[i].number = 1 + (float)(i * i % 1009) / 1009;
    bool failed = form(p, form == as_program ? steps : 1); // A program is compiled for the length of its run.
    failed = failed || gstep_array_write(p->x, 0, cells, x);
    double began = seconds();
    failed = failed || form(p, steps);
    printf(" %12.4g", 1e6 * (seconds() - began) / steps);
    failed = failed || gstep_array_read(p->x, 0, cells, x);
    for (size_t i = 0; i < cells; i++) *checksum = 31 * *checksum + x[i].bits;
    free(x);
    return failed;
}

static bool compare_forms(struct problem p, int steps) {
    gstep_layout layout = {GSTEP_F32, 1, {p.cells}};
    uint32_t sums[3] = {};
    printf("%10lld", (long long)p.cells);
    bool failed = gstep_array_create(p.device, &layout, &p.x) || gstep_array_create(p.device, &layout, &p.d) ||
                  time_form(as_launch_loop, &p, steps, &sums[0]) || time_form(as_one_kernel, &p, steps, &sums[1]) ||
                  time_form(as_program, &p, steps, &sums[2]);
    printf("   %08x %08x %08x\n", sums[0], sums[1], sums[2]);
    gstep_array_release(p.x), gstep_array_release(p.d);
    return failed;
}

static bool create_kernel(gstep_device *device, const char *name, gstep_kernel **out) {
    return gstep_kernel_create(device, &(gstep_source){.name = name, .file_name = KERNELS "/two_phase.kernel"}, out);
}

int main(int count, char **arguments) {
    static const int64_t usual_cells[] = {32000, 10240000};
    int steps = count > 2 ? (int)strtol(arguments[2], nullptr, 10) : 10000;
    struct problem p = {};
    bool failed = gstep_device_open(count > 1 ? arguments[1] : "auto", &p.device) ||
                  create_kernel(p.device, "differences", &p.differences) ||
                  create_kernel(p.device, "subtract", &p.subtract) ||
                  create_kernel(p.device, "two_phase", &p.two_phase) ||
                  gstep_program_parse(program_text, "two_phase", &p.program);
    if (!failed)
        printf("Microseconds per step on %s, over %d steps\n     cells  launch loop  grid_sync()      program   "
               "checksums\n",
               gstep_device_id(p.device), steps);
    for (int i = 0; i < (count > 3 ? count - 3 : 2) && !failed; i++) {
        p.cells = count > 3 ? strtoll(arguments[3 + i], nullptr, 10) : usual_cells[i];
        failed = compare_forms(p, steps);
    }
    if (failed) fprintf(stderr, "%s\n", gstep_last_error());

    gstep_kernel_release(p.differences), gstep_kernel_release(p.subtract), gstep_kernel_release(p.two_phase);
    gstep_program_release(p.program);
    gstep_device_release(p.device);
    return failed;
}
