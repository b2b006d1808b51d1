// Users' kernels among threads, queues and forks, and released in any order.
#include "support.h"

#include <fenv.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int THREADS = 16;
constexpr int CELLS = 20000;
constexpr int ROUNDS = 20;

static const char code[] =
    "KERNEL void add(float *to, const float *from, long n) { grid_for(i, 0, n) to[i] += from[i]; }\n"
    "KERNEL void climb(float *x, float *spare, long n, int steps) {\n"
    "    for (int step = 0; step < steps; step++) {\n"
    "        grid_for(i, 0, n) spare[n - 1 - i] = x[i] + 1;\n"
    "        grid_sync();\n"
    "        grid_for(i, 0, n) x[i] = spare[i];\n"
    "        grid_sync();\n"
    "    }\n"
    "}\n"
    "KERNEL void divide(float *x, float by) { grid_for(i, 0, 1) x[i] /= by; }\n"
    "KERNEL void dawdle(float *x, int steps) { while (steps--) atomic_add(x, 1); }\n";

static gstep_kernel *create(gstep_device *device, const char *name) {
    gstep_kernel *kernel;
    assert_ok(gstep_kernel_create(device, &(gstep_source){code, name}, &kernel));
    return kernel;
}

static gstep_status add(gstep_kernel *kernel, gstep_array *to, gstep_array *from, gstep_queue *queue) {
    gstep_value values[] = {gstep_array_value(to), gstep_array_value(from), gstep_integer_value(CELLS)};
    return gstep_kernel_run(kernel, CELLS, values, 3, queue);
}

static gstep_status climb(gstep_kernel *kernel, gstep_array *x, gstep_array *spare, int steps) {
    gstep_value values[] = {gstep_array_value(x), gstep_array_value(spare), gstep_integer_value(CELLS),
                            gstep_integer_value(steps)};
    return gstep_kernel_run(kernel, CELLS, values, 4, nullptr);
}

struct caller {
    gstep_device *device;
    gstep_kernel *add, *climb;
    gstep_array *ones, *total, *own, *spare;
    gstep_status status;
};

static void *call_often(void *pointer) {
    struct caller *caller = pointer;
    gstep_queue *queue;
    gstep_status status = gstep_queue_create(caller->device, &queue);
    for (int round = 0; round < ROUNDS && !status; round++) {
        status = add(caller->add, caller->total, caller->ones, round % 2 ? queue : nullptr);
        if (!status) status = add(caller->add, caller->own, caller->ones, queue);
        if (!status) status = climb(caller->climb, caller->own, caller->spare, 9);
    }
    gstep_queue_release(queue);
    caller->status = status;
    return nullptr;
}

// All read one array and add to another, and no call waits for its queue.
static void one_kernel_from_many_threads(void **) {
    gstep_device *device = open_device();
    struct caller callers[THREADS], common = {device, create(device, "add"), create(device, "climb"),
                                              filled_array(device, CELLS, 1), filled_array(device, CELLS, 0)};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        callers[i] = common;
        callers[i].own = filled_array(device, CELLS, (float)i);
        callers[i].spare = filled_array(device, CELLS, 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, call_often, &callers[i]), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], nullptr);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(callers[i].status, GSTEP_OK);
        assert_true(holds(callers[i].own, (float)(i + 10 * ROUNDS)));
        gstep_array_release(callers[i].own), gstep_array_release(callers[i].spare);
    }
    assert_true(holds(common.total, THREADS * ROUNDS));
    gstep_kernel_release(common.add), gstep_kernel_release(common.climb);
    gstep_array_release(common.ones), gstep_array_release(common.total);
    gstep_device_release(device);
}

static void released_while_it_runs(void **) {
    gstep_device *device = open_device();
    gstep_kernel *kernel = create(device, "dawdle");
    gstep_array *x = filled_array(device, 1, 0);
    gstep_queue *queue;
    float total = 0;
    assert_ok(gstep_queue_create(device, &queue));
    assert_ok(gstep_kernel_run(kernel, 1, (gstep_value[]){gstep_array_value(x), gstep_integer_value(4096)}, 2, queue));
    gstep_kernel_release(kernel);
    assert_ok(gstep_device_trim(device));
    assert_ok(gstep_array_read(x, 0, 1, &total));
    assert_true(total == 4096 || total == 32 * 4096); // A GPU starts a whole warp.
    assert_int_equal(gstep_get_usage().user_kernels, 0);
    gstep_queue_release(queue), gstep_array_release(x), gstep_device_release(device);
}

static void rounding_mode(void **) {
    gstep_device *device = open_device();
    gstep_kernel *kernel = create(device, "divide");
    gstep_array *x = filled_array(device, 1, 1);
    fesetround(FE_DOWNWARD);
    gstep_status status =
        gstep_kernel_run(kernel, 1, (gstep_value[]){gstep_array_value(x), gstep_real_value(0.3)}, 2, nullptr);
    int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_ok(status);
    assert_int_equal(mode, FE_DOWNWARD);
    assert_true(holds(x, 1 / 0.3F));
    gstep_kernel_release(kernel), gstep_array_release(x), gstep_device_release(device);
}

// The CPU goes on in the child, and a driver refuses.
static void after_a_fork(void **) {
    gstep_device *device = open_device();
    gstep_kernel *kernel = create(device, "climb");
    gstep_array *x = filled_array(device, CELLS, 0), *spare = filled_array(device, CELLS, 0);
    assert_ok(climb(kernel, x, spare, 100));
    pid_t child = fork();
    if (!child) {
        alarm(60);
        gstep_status status = climb(kernel, x, spare, 100);
        _exit(strcmp(gstep_device_id(device), "cpu") != 0 ? status != GSTEP_ERROR_DEVICE : status || !holds(x, 200));
    }
    int outcome = -1;
    waitpid(child, &outcome, 0);
    assert_int_equal(outcome, 0);
    gstep_kernel_release(kernel), gstep_array_release(x), gstep_array_release(spare), gstep_device_release(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_kernel_from_many_threads),
                                       cmocka_unit_test(released_while_it_runs), cmocka_unit_test(rounding_mode),
                                       cmocka_unit_test(after_a_fork)};
    return run_on_each_device(tests, sizeof tests / sizeof *tests);
}
