// Typed memory, the pool, queues, and other libraries' objects.
#include "support.h"

#include <gridstep_typed.h>

constexpr int COUNT = 3000001; // A copy between two GPUs takes several pieces.

static void typed_copies(void **) {
    gstep_device *device = open_device(), *other;
    assert_ok(gstep_device_open("opencl", &other));
    gstep_usage before = gstep_get_usage();
    {
        GSTEP_SCOPED(host_i32) sent = {};
        GSTEP_SCOPED(host_i32) received = {};
        GSTEP_SCOPED(device_i32) here = {};
        GSTEP_SCOPED(device_i32) beside = {};
        GSTEP_SCOPED(device_i32) there = {};
        assert_ok(gstep_new(&sent, device, COUNT) || gstep_new(&received, nullptr, COUNT));
        assert_ok(gstep_new(&here, device, COUNT) || gstep_new(&beside, device, COUNT));
        assert_ok(gstep_new(&there, other, COUNT));
        for (int i = 0; i < COUNT; i++) sent.at[i] = i;
        assert_ok(gstep_copy(here, sent) || gstep_copy(beside, here));
        assert_ok(gstep_copy(there, beside) || gstep_copy(received, there));
        assert_memory_equal(received.at, sent.at, sizeof(int32_t) * COUNT);
        assert_int_equal(gstep_copy(here, gstep_view(sent.at, COUNT - 1)), GSTEP_ERROR_ARGUMENT);
        assert_int_equal(gstep_get_usage().arrays, before.arrays + 3);
    }
    gstep_usage after = gstep_get_usage();
    assert_int_equal(after.arrays, before.arrays);
    assert_int_equal(after.used_bytes + after.pinned_bytes, before.used_bytes + before.pinned_bytes);
    gstep_device_release(device), gstep_device_release(other);
}

static void bounded_pool(void **) {
    gstep_device *device = open_device();
    assert_ok(gstep_device_trim(device));
    int64_t others = gstep_get_usage().pooled_bytes;
    assert_ok(gstep_device_limit_pool(device, 1 << 20));
    gstep_array_release(filled_array(device, 1 << 20, 5));
    gstep_array_release(filled_array(device, 1 << 10, 5));
    assert_int_equal(gstep_get_usage().pooled_bytes - others, 1 << 12);

    gstep_array *reused;
    assert_ok(gstep_array_create(device, &(gstep_layout){GSTEP_F32, 1, {1 << 10}}, &reused));
    assert_int_equal(gstep_get_usage().pooled_bytes, others);
    assert_true(holds(reused, 0));
    gstep_array_release(reused);
    assert_ok(gstep_device_trim(device));
    assert_int_equal(gstep_get_usage().pooled_bytes, others);
    gstep_device_release(device);
}

static void queues_keep_the_order(void **) {
    gstep_device *device = open_device();
    gstep_queue *queues[2];
    assert_ok(gstep_queue_create(device, &queues[0]) || gstep_queue_create(device, &queues[1]));
    gstep_operator *next = parse_operator("x + 1");
    gstep_array *arrays[] = {filled_array(device, COUNT, 0), filled_array(device, COUNT, 0)};
    for (int i = 0; i < 30; i++)
        assert_ok(gstep_apply(next, arrays[i % 2], arrays[1 - i % 2], &(gstep_call){.queue = queues[i % 3 % 2]}));
    float last = 0;
    gstep_event *read;
    assert_ok(gstep_queue_read(queues[1], arrays[0], COUNT - 1, 1, &last));
    assert_ok(gstep_event_record(queues[1], &read));
    assert_ok(gstep_event_wait(read, queues[0]) || gstep_queue_finish(queues[0]));
    assert_true(last == 30);
    assert_ok(gstep_apply(next, arrays[0], arrays[0], &(gstep_call){.queue = queues[0]}));
    gstep_queue_release(queues[0]), gstep_queue_release(queues[1]);
    assert_true(holds(arrays[0], 31) && holds(arrays[1], 29));
    gstep_event_release(read), gstep_operator_release(next), gstep_device_release(device);
    gstep_array_release(arrays[0]), gstep_array_release(arrays[1]);
}

// CUDA keeps these in host memory at first, while it has room, and moves those that stay in use.
static void many_small_arrays(void **) {
    constexpr int ARRAYS = 600;
    constexpr int CELLS = 77;
    gstep_device *device = open_device();
    gstep_queue *queue;
    assert_ok(gstep_queue_create(device, &queue));
    gstep_operator *next = parse_operator("x + 1");
    gstep_array *arrays[ARRAYS], *result;
    for (int i = 0; i < ARRAYS; i++) arrays[i] = filled_array(device, CELLS, (float)i);
    for (int i = 0; i < ARRAYS; i++) {
        for (int turn = 0; turn < i % 7; turn++)
            assert_ok(
                gstep_apply(next, arrays[i], arrays[i], &(gstep_call){.queue = turn == i % 11 ? queue : nullptr}));
        assert_ok(gstep_apply_new(next, arrays[i], nullptr, &result));
        assert_ok(i % 2 ? gstep_iterate(next, result, 2, nullptr) : gstep_array_copy(result, arrays[i], nullptr));
        assert_true(holds(result, (float)(i + i % 7 + i % 2 * 3)) && holds(arrays[i], (float)(i + i % 7)));
        gstep_array_release(result), gstep_array_release(arrays[i]);
    }
    gstep_operator_release(next), gstep_queue_release(queue), gstep_device_release(device);
}

static void native_objects(void **) {
    gstep_device *device = open_device(), *wrapper = nullptr;
    gstep_queue *queue = nullptr, *wrapped_queue = nullptr;
    if (gstep_device_native(device)) {
        assert_ok(gstep_device_wrap(gstep_device_id(device)[0] == 'c' ? "cuda" : "opencl", gstep_device_native(device),
                                    &wrapper));
        assert_ok(gstep_queue_create(device, &queue));
        assert_ok(gstep_queue_wrap(wrapper, gstep_queue_native(queue), &wrapped_queue));
    }
    gstep_array *owner = filled_array(device, 1001, 2), *view;
    void *memory;
    assert_ok(gstep_array_native(owner, nullptr, &memory));
    assert_ok(gstep_array_wrap(wrapper ? wrapper : device, memory, &(gstep_layout){GSTEP_F32, 1, {1001}}, &view));
    gstep_operator *op = parse_operator("x[1] + x[-1]");
    assert_ok(gstep_iterate(op, view, 3, &(gstep_call){.queue = wrapped_queue}));
    assert_int_equal(gstep_apply(op, view, owner, nullptr), GSTEP_ERROR_ARGUMENT);
    float ones[1001];
    for (int i = 0; i < 1001; i++) ones[i] = 1;
    assert_true(holds(owner, 16));
    assert_ok(gstep_array_write(owner, 0, 1001, ones));
    assert_true(holds(view, 1));
    gstep_array_release(view), gstep_queue_release(wrapped_queue), gstep_device_release(wrapper);
    assert_true(holds(owner, 1));
    gstep_array_release(owner), gstep_queue_release(queue), gstep_operator_release(op), gstep_device_release(device);
}

static void null_and_wrong_device(void **) {
    gstep_device *device = open_device(), *other;
    gstep_queue *foreign_queue = nullptr;
    assert_ok(gstep_device_open("reference", &other) || gstep_queue_create(other, &foreign_queue));
    gstep_array *own = filled_array(device, 4, 1), *foreign = filled_array(other, 4, 1), *no_array;
    gstep_operator *op = parse_operator("x + 1"), *no_operator;
    gstep_queue *no_queue;
    gstep_event *no_event;
    gstep_device *no_device;
    float value = 0;
    const gstep_status refusals[] = {
        gstep_apply(op, own, foreign, nullptr),
        gstep_apply(op, own, own, &(gstep_call){.queue = foreign_queue}),
        gstep_queue_write(foreign_queue, own, 0, 1, &value),
        gstep_apply(nullptr, own, own, nullptr),
        gstep_apply(op, nullptr, own, nullptr),
        gstep_apply(op, own, nullptr, nullptr),
        gstep_apply(op, own, own, &(gstep_call){.argument_count = 1}),
        gstep_apply_new(op, own, nullptr, nullptr),
        gstep_reduce(op, own, nullptr, nullptr),
        gstep_iterate(op, own, -1, nullptr),
        gstep_operator_parse(nullptr, nullptr, nullptr, 0, &no_operator),
        gstep_operator_compose(op, nullptr, &no_operator),
        gstep_operator_scale(nullptr, 2, &no_operator),
        gstep_array_copy(own, nullptr, nullptr),
        gstep_array_wrap(device, nullptr, &(gstep_layout){GSTEP_F32, 1, {4}}, &no_array),
        gstep_array_native(own, nullptr, nullptr),
        gstep_device_wrap("cuda", nullptr, &no_device),
        gstep_device_trim(nullptr),
        gstep_queue_create(nullptr, &no_queue),
        gstep_queue_finish(nullptr),
        gstep_event_record(nullptr, &no_event),
        gstep_event_wait(nullptr, nullptr),
        gstep_host_allocate(device, 1, nullptr),
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        if (refusals[i] != GSTEP_ERROR_ARGUMENT) fail_msg("call %zu gave %d", i, refusals[i]);
    assert_true(holds(own, 1));
    gstep_array_release(own), gstep_array_release(foreign), gstep_operator_release(op);
    gstep_queue_release(foreign_queue), gstep_device_release(other), gstep_device_release(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typed_copies),      cmocka_unit_test(bounded_pool),   cmocka_unit_test(queues_keep_the_order),
        cmocka_unit_test(many_small_arrays), cmocka_unit_test(native_objects), cmocka_unit_test(null_and_wrong_device),
    };
    return run_on_each_device(tests, sizeof tests / sizeof *tests);
}
