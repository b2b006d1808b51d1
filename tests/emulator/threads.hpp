// What generated CUDA code needs to run on one CPU thread. Each GPU thread is a coroutine.
//
// A warp runs as far as it can before the next one starts, and a block likewise, so a missing barrier gives a wrong
// result. A launch in which nothing can move fails.
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define __CUDA_ARCH__ 900
#define __device__
#define __global__
#define __forceinline__ inline
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)
#undef __noinline__
#define __noinline__

namespace gpu {

enum { WARP = 32, STACK_BYTES = 256 << 10, MOST_IDLE_ROUNDS = 1000 };

struct Barrier {
    unsigned arrived, generation;
};

struct Warp {
    Barrier barrier;
    unsigned long values[2][WARP];
};

struct Block {
    Barrier barriers[2];
    Warp warps[WARP];
    char *shared;
};

struct Thread {
    jmp_buf place;
    unsigned number, block_number;
    Block *block;
    const unsigned *awaited; // It can go on once this differs from `seen`.
    unsigned seen;
    bool has_started, has_ended;
};

static thread_local struct {
    jmp_buf scheduler;
    Thread *running;
    unsigned blocks, threads, round;
    bool has_written;
    void (*kernel)(void **);
    void **parameters;
} now __attribute__((tls_model("local-dynamic")));

static void wait_for_change(const unsigned *awaited) {
    now.running->awaited = awaited, now.running->seen = *awaited;
    if (!_setjmp(now.running->place)) _longjmp(now.scheduler, 1);
}

static void meet(Barrier &barrier, unsigned count) {
    if (++barrier.arrived < count) return wait_for_change(&barrier.generation);
    barrier = {0, barrier.generation + 1};
}

static const unsigned long *share(unsigned long value) {
    Warp &warp = now.running->block->warps[now.running->number / WARP];
    unsigned long *values = warp.values[warp.barrier.generation % 2];
    values[now.running->number % WARP] = value;
    meet(warp.barrier, WARP);
    return values;
}

static int lane() { return now.running->number % WARP; }

template <class T> T from_lane(T value, int source) {
    unsigned long bits = 0;
    memcpy(&bits, &value, sizeof value);
    memcpy(&value, &share(bits)[source >= 0 && source < WARP ? source : lane()], sizeof value);
    return value;
}

static void run_thread() {
    now.kernel(now.parameters);
    now.running->has_ended = now.has_written = true;
    _longjmp(now.scheduler, 1);
}

static bool resume(Thread *thread, char *stack) {
    if (thread->has_ended || (thread->has_started && *thread->awaited == thread->seen)) return false;
    now.running = thread;
    if (_setjmp(now.scheduler)) return true;
    if (thread->has_started) _longjmp(thread->place, 1);
    thread->has_started = true;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&context, run_thread, 0);
    return setcontext(&context);
}

// Returns how many of its threads have not ended.
static unsigned run_block(Thread *threads, char *stacks) {
    for (bool moved = true; moved;) {
        moved = false;
        for (unsigned first = 0; first < now.threads;) {
            bool warp_moved = false;
            for (size_t i = first; i < first + WARP; i++) warp_moved |= resume(&threads[i], stacks + i * STACK_BYTES);
            moved |= warp_moved;
            first += warp_moved ? 0 : WARP;
        }
    }
    unsigned left = 0;
    for (unsigned i = 0; i < now.threads; i++) left += !threads[i].has_ended;
    return left;
}

static int launch(void (*kernel)(void **), unsigned block_count, unsigned size, unsigned shared_bytes, void **parameters) {
    now.kernel = kernel, now.parameters = parameters, now.blocks = block_count, now.threads = size;
    size_t count = (size_t)block_count * size;
    char *stacks = (char *)mmap(0, count * STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    Thread *threads = new Thread[count]();
    Block *blocks = new Block[block_count]();
    for (unsigned i = 0; i < block_count; i++) blocks[i].shared = (char *)memset(malloc(shared_bytes), 0xA5, shared_bytes);
    for (size_t i = 0; i < count; i++)
        threads[i].number = i % size, threads[i].block_number = i / size, threads[i].block = &blocks[i / size];
    unsigned left = 1;
    for (int idle = 0; left && idle < MOST_IDLE_ROUNDS; now.round++) {
        left = now.has_written = 0;
        for (size_t first = 0; first < count; first += size) left += run_block(threads + first, stacks + first * STACK_BYTES);
        idle = now.has_written ? 0 : idle + 1;
    }
    if (left) fprintf(stderr, "%u emulated threads wait for ever\n", left);
    for (unsigned i = 0; i < block_count; i++) free(blocks[i].shared);
    delete[] blocks, delete[] threads;
    munmap(stacks, count * STACK_BYTES);
    return left;
}

template <class A> void call(void (*kernel)(A), void **given) { kernel(*(A *)given[0]); }
template <class A, class B, class C, class D> void call(void (*kernel)(A, B, C, D), void **given) {
    kernel(*(A *)given[0], *(B *)given[1], *(C *)given[2], *(D *)given[3]);
}

struct Index {
    unsigned x;
};

} // namespace gpu

#define threadIdx (gpu::Index{gpu::now.running->number})
#define blockIdx (gpu::Index{gpu::now.running->block_number})
#define gridDim (gpu::Index{gpu::now.blocks})
#define scratch (gpu::now.running->block->shared)
#define __cvta_global_to_generic(address) (address)
#define __cvta_generic_to_global(address) (address)
#define __syncthreads() ptx_barrier_sync(0)
#define __syncwarp() gpu::share(0)
#define __shfl_sync(mask, value, source) gpu::from_lane(value, source)
#define __shfl_up_sync(mask, value, distance) gpu::from_lane(value, gpu::lane() - (distance))
#define __shfl_down_sync(mask, value, distance) gpu::from_lane(value, gpu::lane() + (distance))
#define __shfl_xor_sync(mask, value, bits) gpu::from_lane(value, gpu::lane() ^ (bits))

struct __align__(16) uint4 {
    unsigned at[4];
};
#define __ldcs(from) *(from)
#define __stcs(to, value) *(to) = value

static bool __all_sync(unsigned, bool condition) {
    const unsigned long *votes = gpu::share(condition);
    for (int lane = 0; lane < gpu::WARP; lane++) condition &= votes[lane];
    return condition;
}

/* Inline PTX, with its operands in order */

static void ptx_barrier_sync(int number = 1) { gpu::meet(gpu::now.running->block->barriers[number], gpu::now.threads); }
static void ptx_prefetch_global_L2(const void *) {}

static void ptx_min_NaN_f32(float &p, float q) { p = isnan(p) || p < q || (p == q && signbit(p)) ? p : q; }
static void ptx_max_NaN_f32(float &p, float q) { p = isnan(p) || p > q || (p == q && !signbit(p)) ? p : q; }

static void ptx_red_release_gpu_global_add_u32(unsigned *counter) { ++*counter, gpu::now.has_written = true; }

static void ptx_ld_acquire_gpu_global_u32(unsigned &value, const unsigned *from) {
    gpu::wait_for_change(&gpu::now.round);
    value = *from;
}

static void ptx_st_relaxed_gpu_global_v2_u64(const unsigned long *to, unsigned long first, unsigned long second) {
    unsigned long both[] = {first, second};
    memcpy((void *)to, both, sizeof both);
    gpu::now.has_written = true;
}

static void ptx_ld_relaxed_gpu_global_u64(unsigned long &value, const unsigned long *from) {
    gpu::wait_for_change(&gpu::now.round);
    value = *from;
}

static void ptx_rsqrt_approx_ftz_f32(float &result, float p) { result = 1 / sqrt((double)p); }

static void ptx_set_eq_u32_f16x2(unsigned &p, unsigned q) { p = (p % 0x10000 == q % 0x10000) * 0xFFFF | (p >> 16 == q >> 16) * 0xFFFF0000; }
static void ptx_set_lt_u32_f16x2(unsigned &p, unsigned q) { p = (p % 0x10000 < q % 0x10000) * 0xFFFF | (p >> 16 < q >> 16) * 0xFFFF0000; }

static void ptx_rcp_approx_ftz_f64(double &result, double p) {
    result = 1 / p;
    memset(&result, 0, 4);
}
