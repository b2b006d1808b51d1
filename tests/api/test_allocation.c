// Fails each of the library's allocations in turn. The linker sends them here, and LeakSanitizer sees what is lost.
#include "support.h"

#include <stdatomic.h>
#include <string.h>

static atomic_long until_failure = -1;

static bool fails(void) { return until_failure >= 0 && until_failure-- == 0; }

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t size), *__real_realloc(void *old, size_t bytes);
void *__wrap_malloc(size_t bytes) { return fails() ? nullptr : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t size) { return fails() ? nullptr : __real_calloc(count, size); }
void *__wrap_realloc(void *old, size_t bytes) { return fails() ? nullptr : __real_realloc(old, bytes); }
// NOLINTEND(bugprone-reserved-identifier)

static gstep_status use_operators(gstep_device *device, double *total) {
    gstep_operator *offset = nullptr, *smooth = nullptr, *sum = nullptr, *chain = nullptr;
    gstep_array *zeros = nullptr, *threes = nullptr;
    gstep_queue *queue = nullptr;
    gstep_event *event = nullptr;
    gstep_status status = gstep_operator_offset(3, &offset);
    if (!status) status = gstep_operator_parse("(x[-1] + x[1])/2", "periodic", nullptr, 0, &smooth);
    if (!status) status = gstep_operator_parse("sum(x)", nullptr, nullptr, 0, &sum);
    if (!status) status = gstep_operator_compose(offset, smooth, &chain);
    if (!status) status = gstep_queue_create(device, &queue);
    if (!status) status = gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {1000}}, &zeros);
    if (!status) status = gstep_apply_new(chain, zeros, &(gstep_call){.queue = queue}, &threes);
    if (!status) status = gstep_event_record(queue, &event);
    if (!status) status = gstep_reduce(sum, threes, nullptr, total);
    gstep_operator_release(offset), gstep_operator_release(smooth), gstep_operator_release(sum);
    gstep_operator_release(chain), gstep_array_release(zeros), gstep_array_release(threes);
    gstep_event_release(event), gstep_queue_release(queue);
    return status;
}

static gstep_status use_a_program(gstep_device *device, double *total) {
    double values[1000] = {};
    gstep_status status =
        run_on_values("field u: f64[x] edge\nstep:\n  u = (u[-1] + u[1])/2 + 1\n  record top = max(u) every 50",
                      gstep_device_id(device), values, 1000, 3000);
    *total = values[0];
    return status;
}

static gstep_status use_a_kernel(gstep_device *device, double *total) {
    static const char code[] = "KERNEL void count(double *total, long n) {\n"
                               "    double own = 0;\n"
                               "    grid_for(i, 0, n) own++;\n"
                               "    own = grid_sum(own);\n"
                               "    if (worker_index() == 0) *total = own;\n"
                               "}\n";
    gstep_kernel *kernel = nullptr;
    gstep_array *array = nullptr;
    gstep_status status = gstep_kernel_create(device, &(gstep_source){code, "count"}, &kernel);
    if (!status) status = gstep_array_create(device, &(gstep_layout){GSTEP_F64}, &array);
    if (!status)
        status = gstep_kernel_run(kernel, 3000, (gstep_value[]){gstep_array_value(array), gstep_integer_value(3000)}, 2,
                                  nullptr);
    if (!status) status = gstep_array_read(array, 0, 1, total);
    gstep_kernel_release(kernel), gstep_array_release(array);
    return status;
}

static gstep_status use_a_native_kernel(gstep_device *device, double *total) {
    static const gstep_source
        cuda = {"typedef double real; __global__ void set(real *to, real value) { *to = value; }", "set", GSTEP_CUDA},
        opencl = {"typedef double real; __kernel void set(__global real *to, real value) { *to = value; }", "set",
                  GSTEP_OPENCL};
    gstep_kernel *kernel = nullptr;
    gstep_array *array = nullptr;
    gstep_status status =
        gstep_kernel_create(device, strstr(gstep_device_id(device), "cuda") ? &cuda : &opencl, &kernel);
    if (!status) status = gstep_array_create(device, &(gstep_layout){GSTEP_F64}, &array);
    if (!status)
        status = gstep_kernel_launch(kernel, &(gstep_grid){{1}, {1}},
                                     (gstep_value[]){gstep_array_value(array), gstep_real_value(3000)}, 2, nullptr);
    if (!status) status = gstep_array_read(array, 0, 1, total);
    gstep_kernel_release(kernel), gstep_array_release(array);
    return status;
}

static void fail_in_turn(gstep_status (*work)(gstep_device *device, double *total), long least_refused) {
    gstep_device *device = open_device();
    long refused = 0;
    for (long spared = 0;; spared++) {
        assert_ok(gstep_device_trim(device));
        gstep_usage before = gstep_get_usage();
        double total = 0;
        until_failure = spared;
        gstep_status status = work(device, &total);
        bool is_past_the_last = until_failure >= 0;
        until_failure = -1;
        if (status ? status != GSTEP_ERROR_MEMORY : total != 3000)
            fail_msg("failing allocation %ld gave %g and status %d: %s", spared, total, status, gstep_last_error());
        refused += status != GSTEP_OK;
        assert_ok(gstep_device_trim(device));
        gstep_usage after = gstep_get_usage();
        after.compilations = before.compilations;
        assert_memory_equal(&before, &after, sizeof before);
        if (is_past_the_last) break;
    }
    assert_true(refused >= least_refused);
    gstep_device_release(device);
}

static void operators(void **) { fail_in_turn(use_operators, 11); }
static void programs(void **) { fail_in_turn(use_a_program, 11); }
static void kernels(void **) { fail_in_turn(use_a_kernel, 6); }

static void native_kernels(void **) {
    if (!strcmp(gstep_device_id(open_device()), "cpu")) skip();
    fail_in_turn(use_a_native_kernel, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(operators), cmocka_unit_test(programs),
                                       cmocka_unit_test(kernels), cmocka_unit_test(native_kernels)};
    return run_on_each_device(tests, sizeof tests / sizeof *tests);
}
