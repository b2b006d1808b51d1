// Fails each of the library's allocations in turn. The linker sends them here, and LeakSanitizer sees what is lost.
#include "support.h"

#include <stdatomic.h>

static atomic_long until_failure = -1;

static bool fails(void) { return until_failure >= 0 && until_failure-- == 0; }

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t size), *__real_realloc(void *old, size_t bytes);
void *__wrap_malloc(size_t bytes) { return fails() ? NULL : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t size) { return fails() ? NULL : __real_calloc(count, size); }
void *__wrap_realloc(void *old, size_t bytes) { return fails() ? NULL : __real_realloc(old, bytes); }
// NOLINTEND(bugprone-reserved-identifier)

static gstep_status use_operators(gstep_device *device, double *total) {
    gstep_operator *offset = NULL, *smooth = NULL, *sum = NULL, *chain = NULL;
    gstep_array *zeros = NULL, *threes = NULL;
    gstep_queue *queue = NULL;
    gstep_event *event = NULL;
    gstep_status status = gstep_operator_offset(3, &offset);
    if (!status) status = gstep_operator_parse("(x[-1] + x[1])/2", "periodic", NULL, 0, &smooth);
    if (!status) status = gstep_operator_parse("sum(x)", NULL, NULL, 0, &sum);
    if (!status) status = gstep_operator_compose(offset, smooth, &chain);
    if (!status) status = gstep_queue_create(device, &queue);
    if (!status) status = gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {1000}}, &zeros);
    if (!status) status = gstep_apply_new(chain, zeros, &(gstep_call){.queue = queue}, &threes);
    if (!status) status = gstep_event_record(queue, &event);
    if (!status) status = gstep_reduce(sum, threes, NULL, total);
    gstep_operator_release(offset), gstep_operator_release(smooth), gstep_operator_release(sum);
    gstep_operator_release(chain), gstep_array_release(zeros), gstep_array_release(threes);
    gstep_event_release(event), gstep_queue_release(queue);
    return status;
}

static gstep_status use_a_program(gstep_device *device, double *total) {
    double values[1000] = {0};
    gstep_status status =
        run_on_values("field u: f64[x] edge\nstep:\n  u = (u[-1] + u[1])/2 + 1\n  record top = max(u) every 50",
                      gstep_device_id(device), values, 1000, 3000);
    *total = values[0];
    return status;
}

static void fail_in_turn(gstep_status (*work)(gstep_device *device, double *total)) {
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
    assert_true(refused > 10);
    gstep_device_release(device);
}

static void operators(void **state) { (void)state, fail_in_turn(use_operators); }
static void programs(void **state) { (void)state, fail_in_turn(use_a_program); }

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(operators), cmocka_unit_test(programs)};
    return run_on_each_device(tests, sizeof tests / sizeof *tests);
}
