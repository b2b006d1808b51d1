// Running users' kernels.
#include "runtime/user_kernel.h"

#include "support/integers.h"

static gstep_status run_packed(const gstep_kernel *kernel, struct user_launch *launch, struct packed_values *packed,
                               gstep_queue *queue) {
    gstep_device *device = kernel->device;
    TRY(uses_begin(packed->uses, packed->use_count, queue));
    return uses_end(packed->uses, packed->use_count, queue,
                    device->backend->run_user(device, native_queue(queue), launch));
}

// `launch` comes with its work or its grid.
static gstep_status run(const gstep_kernel *kernel, struct user_launch launch, const gstep_value *values, int count,
                        gstep_queue *queue) {
    struct packed_values packed; // Not zeroed: it is large, and this is the path of every small launch.
    TRY(pack_values(kernel, values, count, &packed));
    if (queue && queue->device != kernel->device)
        return FAIL(GSTEP_ERROR_ARGUMENT, "the queue is on %s, but the kernel is on %s; use a queue of that device",
                    queue->device->info.id, kernel->device->info.id);
    if (!launch.work && !launch.grid.blocks[0]) return GSTEP_OK;

    struct allocation workspace = {};
    int missed_sync = 0;
    if (kernel->code.syncs && kernel->device->target.family != FAMILY_CPU)
        TRY(allocation_reserve(&workspace, kernel->device, SYNC_WORKSPACE_BYTES));
    launch = (struct user_launch){.code = &kernel->code,
                                  .kernel = kernel->compiled->loaded,
                                  .parameters = kernel->parameters,
                                  .count = count,
                                  .values = packed.addresses,
                                  .sizes = packed.sizes,
                                  .grid = launch.grid,
                                  .work = launch.work,
                                  .threads = kernel->threads,
                                  .workspace = workspace.memory,
                                  .missed_sync = &missed_sync};
    gstep_status status = run_packed(kernel, &launch, &packed, queue);
    allocation_free(&workspace);
    if (status || !missed_sync) return status;
    return FAIL(GSTEP_ERROR_SOURCE,
                "%s: some workers left the kernel `%s` while others waited at a sync; every worker must reach each "
                "grid_sync(), grid_sum(), grid_min() and grid_max(), so keep those out of grid_for, and do not return "
                "before one",
                kernel->code.file_name, kernel->code.name);
}

gstep_status gstep_kernel_run(gstep_kernel *kernel, int64_t work, const gstep_value *values, int value_count,
                              gstep_queue *queue) {
    REQUIRE(kernel);
    if (kernel->language != GSTEP_PORTABLE)
        return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` is a native kernel and needs a grid; use gstep_kernel_launch()",
                    kernel->code.name);
    if (work < 0) return FAIL(GSTEP_ERROR_ARGUMENT, "the work is negative; give the length of the longest grid_for");
    return run(kernel, (struct user_launch){.work = max_i64(work, 1)}, values, value_count, queue);
}

static gstep_status complete_grid(const gstep_kernel *kernel, const gstep_grid *given, gstep_grid *grid) {
    if (kernel->language == GSTEP_PORTABLE)
        return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` is a portable kernel and takes no grid; use gstep_kernel_run()",
                    kernel->code.name);
    *grid = *given;
    for (int axis = 0; axis < 3; axis++) {
        if (axis && !grid->blocks[axis]) grid->blocks[axis] = 1;
        if (axis && !grid->threads[axis]) grid->threads[axis] = 1;
        if (grid->blocks[axis] < 0 || grid->blocks[axis] > INT32_MAX || grid->threads[axis] < 1)
            return FAIL(GSTEP_ERROR_ARGUMENT,
                        "the grid has %lld blocks of %lld threads along %c; give 0 to 2^31 - 1 blocks, of 1 or more",
                        (long long)grid->blocks[axis], (long long)grid->threads[axis], "xyz"[axis]);
    }
    return GSTEP_OK;
}

gstep_status gstep_kernel_resident_blocks(gstep_kernel *kernel, const gstep_grid *grid, int64_t *blocks) {
    REQUIRE(blocks);
    *blocks = 0;
    REQUIRE(kernel);
    REQUIRE(grid);
    gstep_grid whole;
    TRY(complete_grid(kernel, grid, &whole));
    return kernel->device->backend->count_resident(kernel->device, &kernel->code, kernel->compiled->loaded, &whole,
                                                   blocks);
}

static gstep_status check_residence(gstep_kernel *kernel, const gstep_grid *grid) {
    int64_t resident;
    TRY(gstep_kernel_resident_blocks(kernel, grid, &resident));
    double blocks = (double)grid->blocks[0] * (double)grid->blocks[1] * (double)grid->blocks[2];
    if (blocks <= (double)resident) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT,
                "a cooperative launch of `%s` has %.0f blocks, but the largest grid that is sure to be resident on %s "
                "has %lld; launch no more, and loop over the rest of the work",
                kernel->code.name, blocks, kernel->device->info.id, (long long)resident);
}

gstep_status gstep_kernel_launch(gstep_kernel *kernel, const gstep_grid *grid, const gstep_value *values,
                                 int value_count, gstep_queue *queue) {
    REQUIRE(kernel);
    REQUIRE(grid);
    struct user_launch launch = {};
    TRY(complete_grid(kernel, grid, &launch.grid));
    if (grid->cooperative) TRY(check_residence(kernel, &launch.grid));
    return run(kernel, launch, values, value_count, queue);
}
