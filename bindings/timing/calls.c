// For compare.py, which says what the arguments and the figures are.
#include <gridstep.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

constexpr int ROUNDS = 15;
constexpr int JOB_STEPS = 100;

static void check(gstep_status status) {
    if (!status) return;
    fprintf(stderr, "%s\n", gstep_last_error());
    exit(1);
}

static double microseconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return 1e6 * (double)(now.tv_sec % 100000) + 1e-3 * (double)now.tv_nsec;
}

static double time_apply(gstep_device *device, int64_t count, int calls) {
    gstep_operator *op;
    gstep_queue *queue;
    gstep_array *x, *y;
    check(gstep_operator_parse("(x + 3)**2", nullptr, nullptr, 0, &op));
    check(gstep_queue_create(device, &queue));
    check(gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {count}}, &x));
    check(gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {count}}, &y));
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double began = microseconds();
        for (int i = 0; i < calls; i++) check(gstep_apply(op, x, y, &(gstep_call){.queue = queue}));
        check(gstep_queue_finish(queue));
        best = fmin(best, (microseconds() - began) / calls);
    }
    gstep_array_release(x), gstep_array_release(y), gstep_queue_release(queue), gstep_operator_release(op);
    return best;
}

static double time_steps(gstep_device *device, const char *source, int64_t side, int64_t steps) {
    gstep_program *program;
    gstep_simulation *simulation;
    check(gstep_program_parse(source, nullptr, &program));
    check(gstep_simulation_create(program, device, nullptr, 0, &(gstep_options){2, {side, side}}, &simulation));
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double began = microseconds();
        check(gstep_simulation_run(simulation, steps, nullptr));
        best = fmin(best, (microseconds() - began) / (double)steps);
    }
    gstep_simulation_release(simulation), gstep_program_release(program);
    return best;
}

static double time_job(gstep_device *device, const char *source, int64_t side) {
    size_t cells = (size_t)(side * side);
    float *host = calloc(cells, sizeof *host);
    double best = INFINITY;
    for (int round = 0; round < ROUNDS && host; round++) {
        double began = microseconds();
        gstep_program *program;
        gstep_array *u;
        gstep_simulation *simulation;
        gstep_record total;
        check(gstep_program_parse(source, nullptr, &program));
        check(gstep_array_create(device, &(gstep_layout){GSTEP_F32, 2, {side, side}}, &u));
        check(gstep_array_write(u, 0, cells, host));
        check(gstep_simulation_create(program, device, &(gstep_binding){"u", u}, 1, nullptr, &simulation));
        check(gstep_simulation_run(simulation, JOB_STEPS, nullptr));
        check(gstep_array_read(u, 0, cells, host));
        check(gstep_simulation_record(simulation, "total", &total));
        gstep_record_free(&total), gstep_simulation_release(simulation);
        gstep_array_release(u), gstep_program_release(program);
        best = fmin(best, microseconds() - began);
    }
    free(host);
    return best;
}

int main(int count, char **words) {
    gstep_device *device;
    if (count < 6) return 2;
    check(gstep_device_open(words[1], &device));
    int64_t side = strtol(words[3], nullptr, 10);
    printf("%f\n", time_apply(device, 11, 5000));
    printf("%f\n", time_apply(device, side * side, 4));
    printf("%f\n", time_steps(device, words[2], side, strtol(words[4], nullptr, 10)));
    for (int i = 6; i < count; i++) printf("%f\n", time_job(device, words[5], strtol(words[i], nullptr, 10)));
    gstep_device_release(device);
}
