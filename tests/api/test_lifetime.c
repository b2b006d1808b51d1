// Objects across threads, forks, exits and cancelled runs.
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int THREADS = 16;
constexpr int CELLS = 100003;

struct worker {
    pthread_t thread;
    gstep_array *shared, *own;
    int number;
    bool is_right;
};

static void *add_own_number(void *context) {
    struct worker *worker = context;
    gstep_operator *op = nullptr;
    worker->is_right = !gstep_operator_offset(worker->number, &op) &&
                       !gstep_apply_new(op, worker->shared, nullptr, &worker->own) &&
                       holds(worker->own, 7 + (float)worker->number);
    gstep_operator_release(op);
    return nullptr;
}

static void *release_own(void *context) {
    gstep_array_release(((struct worker *)context)->own);
    return nullptr;
}

static void shared_array_then_finalizers(void **) {
    gstep_device *device = open_device();
    gstep_usage before = gstep_get_usage();
    gstep_array *shared = filled_array(device, CELLS, 7);
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.shared = shared, .number = i};
        assert_int_equal(pthread_create(&workers[i].thread, nullptr, add_own_number, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, nullptr);
    for (int i = 0; i < THREADS; i++) assert_true(workers[i].is_right);
    assert_int_equal(gstep_get_usage().compilations, before.compilations + 1);

    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i].thread, nullptr, release_own, &workers[i]), 0);
    gstep_device_release(device), gstep_array_release(shared);
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, nullptr);
    assert_int_equal(gstep_get_usage().used_bytes, before.used_bytes);
}

static void fork_then_exit_with_live_handles(void **) {
    gstep_device *device = open_device();
    gstep_operator *op = parse_operator("x*2");
    gstep_array *array = filled_array(device, 100, 1);
    assert_ok(gstep_apply(op, array, array, nullptr));
    pid_t child = fork();
    if (!child) {
        alarm(10);
        gstep_status status = gstep_apply(op, array, array, nullptr);
        bool is_right = gstep_device_native(device) ? status == GSTEP_ERROR_DEVICE && strstr(gstep_last_error(), "fork")
                                                    : !status && holds(array, 4);
        gstep_array_release(array), gstep_device_release(device);
        _exit(!is_right);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(holds(array, 2));
    static void *volatile still_live[3][3], **volatile next = (void **)still_live;
    *next++ = array, *next++ = op, *next++ = device;
}

static gstep_simulation *long_simulation(gstep_device *device, gstep_options options) {
    gstep_program *program;
    gstep_simulation *simulation;
    options.axes = 1, options.shape[0] = CELLS;
    assert_ok(gstep_program_parse("field u: u32[x] periodic\ninit: u = u32(x)\nstep: u = u[-1]*3 + u[1] + 1", nullptr,
                                  &program));
    assert_ok(gstep_simulation_create(program, device, nullptr, 0, &options, &simulation));
    gstep_program_release(program);
    return simulation;
}

static void read_and_release(gstep_simulation *simulation, uint32_t values[CELLS]) {
    gstep_array *array;
    assert_ok(gstep_simulation_array(simulation, "u", &array) || gstep_array_read(array, 0, CELLS, values));
    gstep_array_release(array), gstep_simulation_release(simulation);
}

static void *cancel(void *simulation) {
    gstep_simulation_cancel(simulation);
    return nullptr;
}

struct watcher {
    gstep_simulation *simulation;
    int64_t cancelled_at;
};

static bool cancel_from_another_thread(void *context, int64_t steps_done) {
    struct watcher *watcher = context;
    pthread_t thread;
    if (!watcher->cancelled_at && !pthread_create(&thread, nullptr, cancel, watcher->simulation)) {
        pthread_join(thread, nullptr);
        watcher->cancelled_at = steps_done;
    }
    return true;
}

static void cancel_and_continue(void **) {
    static uint32_t interrupted[CELLS], straight[CELLS];
    gstep_device *device = open_device();
    struct watcher watcher = {};
    watcher.simulation =
        long_simulation(device, (gstep_options){.progress = cancel_from_another_thread, .progress_context = &watcher});
    gstep_report report;
    assert_ok(gstep_simulation_run(watcher.simulation, INT64_C(1) << 40, &report));
    assert_true(report.cancelled && watcher.cancelled_at > 0 && report.steps >= watcher.cancelled_at);
    int64_t steps = report.steps + 100;
    assert_ok(gstep_simulation_run(watcher.simulation, 100, &report));
    assert_false(report.cancelled);
    read_and_release(watcher.simulation, interrupted);

    gstep_simulation *whole = long_simulation(device, (gstep_options){});
    assert_ok(gstep_simulation_run(whole, steps, nullptr));
    read_and_release(whole, straight);
    assert_memory_equal(interrupted, straight, sizeof straight);
    gstep_device_release(device);
}

static bool refuse_to_go_on(void *, int64_t) { return false; }

static void progress_can_cancel(void **) {
    gstep_device *device = open_device();
    gstep_simulation *simulation = long_simulation(device, (gstep_options){.progress = refuse_to_go_on});
    gstep_report report;
    assert_ok(gstep_simulation_run(simulation, INT64_C(1) << 40, &report));
    assert_true(report.cancelled);
    gstep_simulation_release(simulation), gstep_device_release(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_array_then_finalizers),
        cmocka_unit_test(cancel_and_continue),
        cmocka_unit_test(progress_can_cancel),
        cmocka_unit_test(fork_then_exit_with_live_handles),
    };
    return run_on_each_device(tests, sizeof tests / sizeof *tests);
}
