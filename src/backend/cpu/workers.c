// Portable kernels on the CPU. The work decides how many workers there are, and the threads that happen to be free only
// how fast they go, so results never depend on timing.
#include "backend/cpu/cpu.h"

#include "backend/cpu/pool.h"
#include "support/integers.h"

#include <stdatomic.h>

#include "kernels/worker_cpu.inc"

constexpr int SMALL_WORK = 4096;
constexpr int SHARES_PER_THREAD = 4;
constexpr int STACK_BYTES = 1 << 20;
constexpr int STACK_STAGGER_BYTES = 320;
constexpr double WORTH_SHARING_SECONDS = 5e-6;

struct shares {
    const struct user_launch *launch;
    int64_t count, done;
};

static void run_share(void *context, int64_t task, int) {
    const struct shares *shares = context;
    const struct cpu_kernel *kernel = shares->launch->kernel;
    kernel->run_worker(&(struct grid_worker){shares->done + task, shares->count, shares->launch->values});
}

// Workers that never sync are tasks. A few items may be light or heavy, so the caller starts on those alone, and
// asks for help once that has taken a while.
static void run_apart(const struct user_launch *launch, int processors, int threads) {
    bool is_small = launch->work < SMALL_WORK, is_large = launch->work >= (int64_t)SMALL_WORK * 16 * processors;
    struct shares shares = {launch, min_i64(launch->work, processors * (is_small || is_large ? SHARES_PER_THREAD : 1))};
    double began = is_small ? os_seconds() : 0;
    while (is_small && shares.done < shares.count && os_seconds() - began < WORTH_SHARING_SECONDS)
        for (int64_t end = min_i64(2 * shares.done + 1, shares.count); shares.done < end; shares.done++)
            run_share(&shares, 0, 0);
    if (shares.count > shares.done) pool_run(&(struct job){run_share, &shares, shares.count - shares.done, threads});
}

// Mapping a stack takes longer than many a kernel, so one is kept for each worker's number.
static _Atomic(char *) idle_stacks[MOST_WORKERS];

// Stacks that all ended at the same place in a page would share their cache sets.
static size_t stack_height(int index) { return STACK_BYTES - (size_t)(index % 64) * STACK_STAGGER_BYTES; }

static bool take_stack(struct grid_worker *worker, int index) {
    char *stack = atomic_exchange(&idle_stacks[index], nullptr);
    if (!stack) stack = os_allocate_stack(STACK_BYTES);
    if (stack) worker->stack_top = stack + stack_height(index);
    return stack;
}

static void give_back_stack(const struct grid_worker *worker, int index) {
    char *displaced = atomic_exchange(&idle_stacks[index], worker->stack_top - stack_height(index));
    if (displaced) os_free_stack(displaced, STACK_BYTES);
}

// Even one processor has two workers, so that a missed sync shows there too.
static gstep_status run_in_step(const struct user_launch *launch, int processors, int threads) {
    int count = (int)min_i64(launch->work, min_int(max_int(processors, 2), MOST_WORKERS)), ready = 0;
    struct grid_worker *workers = os_allocate_zeros(sizeof *workers * (size_t)count);
    if (!workers) return OUT_OF_MEMORY();
    for (; ready < count; ready++) {
        workers[ready] = (struct grid_worker){ready, count, launch->values};
        if (!take_stack(&workers[ready], ready)) break;
    }
    if (ready == count)
        *launch->missed_sync =
            lockstep_run(launch->kernel, workers, min_int(threads, count), launch->work < SMALL_WORK) < count;
    for (int i = 0; i < ready; i++) give_back_stack(&workers[i], i);
    os_free_zeros(workers, sizeof *workers * (size_t)count);
    return ready == count ? GSTEP_OK : OUT_OF_MEMORY();
}

gstep_status cpu_run_user(gstep_device *device, void *, const struct user_launch *launch) {
    int processors = device->target.processors, threads = launch->threads ? launch->threads : processors;
    threads = launch->code->debug ? 1 : min_int(threads, processors);
    if (launch->code->syncs) return run_in_step(launch, processors, threads);
    uint64_t float_mode = os_enter_float_mode(false);
    run_apart(launch, processors, threads);
    os_leave_float_mode(float_mode);
    return GSTEP_OK;
}
