// CUDA's grid_sync(). The host launches one block, one cluster or a cooperative grid, so all workers are resident.
//
// Each sync and reduction is a turn, and so is leaving the kernel. All of them start with the same barrier, in the form
// that threads may reach by different paths. A worker that leaves says so first, and whoever wanted more of that turn
// then ends too.
struct grid_worker {
    uint64_t *workspace;
    int scope;
    uint32_t turn;     // Always odd.
    uint32_t expected; // Of the arrivals.
    uint32_t notice;   // The address in shared memory of the number of the last turn.
};

// The word of arrivals counts those in its high bits, where they may wrap, and in its low ones the blocks that left.
enum { GRID_DEPARTURE = 1, GRID_ARRIVAL = 4096 };
enum { GRID_PAUSE = 100, GRID_PAUSE_PER_BLOCK = 2 }; // In cycles.

static __shared__ uint32_t grid_last_turn, grid_is_announced;
static __shared__ uint64_t grid_warp_partials[2][32], grid_result;

GRID_FUNCTION void grid_block_barrier() { asm volatile("barrier.sync 0;" ::: "memory"); }

GRID_FUNCTION void grid_gather(const grid_worker *worker) {
#if __CUDA_ARCH__ >= 900
    if (worker->scope == GRID_IN_CLUSTER) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    else
#endif
        grid_block_barrier();
}

GRID_FUNCTION void grid_make_last(const grid_worker *worker) {
    asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(worker->notice), "r"(worker->turn) : "memory");
}

GRID_FUNCTION bool grid_is_last(const grid_worker *worker) {
    uint32_t last;
    asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(last) : "r"(worker->notice) : "memory");
    return last == worker->turn;
}

// The shuffle hides where the address came from, or else each sync would slowly work it out again.
GRID_FUNCTION void grid_enter(grid_worker *worker) {
    worker->notice = __shfl_sync(~0U, (uint32_t)__cvta_generic_to_shared(&grid_last_turn), 0);
    if (threadIdx.x == 0) grid_last_turn = grid_is_announced = 0;
    grid_gather(worker);
}

// Tells all who share the first barrier that this turn is the last.
GRID_FUNCTION void grid_announce(const grid_worker *worker) {
    grid_make_last(worker);
#if __CUDA_ARCH__ >= 900
    if (worker->scope != GRID_IN_CLUSTER || atomicExch(&grid_is_announced, 1)) return;
#pragma unroll 1
    for (uint32_t block = 0; block < gridDim.x; block++)
        asm volatile("{ .reg .u32 far; mapa.shared::cluster.u32 far, %0, %1; st.shared::cluster.u32 [far], %2; }"
                     :: "r"(worker->notice), "r"(block), "r"(worker->turn) : "memory");
#endif
}

// A shuffle would wait for ever for a lane that is elsewhere, so lanes first compare what they have come for.
GRID_FUNCTION bool grid_begin_turn(grid_worker *worker, uint32_t shuffled_bytes) {
    worker->turn += 2;
    int agree = 1;
    if (GRID_REDUCES) __match_all_sync(~0U, shuffled_bytes, &agree);
    if (!agree) grid_announce(worker);
    return agree;
}

GRID_FUNCTION void grid_count_departure(const grid_worker *worker) {
    if (worker->scope == GRID_IN_DEVICE && threadIdx.x == 0)
        atomicAdd((uint32_t *)&worker->workspace[GRID_ARRIVALS], GRID_DEPARTURE);
}

// One thread waits for the other blocks. A block that left before all had arrived will never come.
GRID_FUNCTION void grid_cross(grid_worker *worker, uint32_t news) {
    uint64_t *arrivals = &worker->workspace[GRID_ARRIVALS];
    worker->expected += gridDim.x * GRID_ARRIVAL;
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(arrivals), "r"(news) : "memory");
    // A look that comes too early costs a trip, and holds up others' arrivals. The pause was tuned without reductions.
    if (!GRID_REDUCES)
        for (uint32_t began = clock(); (uint32_t)clock() - began < GRID_PAUSE + GRID_PAUSE_PER_BLOCK * gridDim.x;) {}
    uint32_t seen;
    do asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
    while ((int)(seen - worker->expected) < 0 && seen % GRID_ARRIVAL == 0);
    if ((int)(seen - worker->expected) < 0) grid_make_last(worker);
}

// The verdict goes through shared memory. With barrier.red, the assembler drops the result for lanes that leave, and
// the others of their warp then lose it too.
GRID_FUNCTION void grid_end_turn(const grid_worker *worker) {
    if (__builtin_expect(grid_is_last(worker), 0)) {
        worker->workspace[GRID_MISSED] = 1;
        grid_count_departure(worker);
        asm volatile("exit;" ::: "memory");
    }
}

GRID_FUNCTION void grid_wait(grid_worker *worker) {
    grid_begin_turn(worker, 0);
    if (__builtin_expect(worker->scope == GRID_IN_DEVICE, 1)) {
        grid_block_barrier();
        if (threadIdx.x == 0) grid_cross(worker, grid_is_last(worker) ? GRID_DEPARTURE : GRID_ARRIVAL);
        grid_block_barrier();
    } else {
        grid_gather(worker);
    }
    grid_end_turn(worker);
}

GRID_FUNCTION void grid_leave(grid_worker *worker) {
    grid_begin_turn(worker, 0);
    grid_announce(worker);
    grid_gather(worker);
    grid_count_departure(worker);
}

template <class T, class Combine> GRID_FUNCTION T grid_fold_lanes(T value, Combine combine) {
    for (int distance = 16; distance; distance /= 2) value = combine(value, __shfl_down_sync(~0U, value, distance));
    return __shfl_sync(~0U, value, 0);
}

// A whole warp combines the partials, with a batch of loads in flight at once.
template <class T, int batch, class Combine>
GRID_FUNCTION T grid_fold(const uint64_t *partials, uint32_t count, bool is_sum, Combine combine) {
    uint32_t lane = threadIdx.x % 32;
    T value = is_sum ? 0 : *(const T *)partials;
#pragma unroll 1
    for (uint32_t first = lane; first < count; first += 32 * batch) {
        T loaded[batch];
#pragma unroll
        for (int i = 0; i < batch; i++) loaded[i] = *(const T *)&partials[min(first + 32 * i, count - 1)];
#pragma unroll
        for (int i = 0; i < batch; i++)
            if (first + 32 * i < count) value = combine(value, loaded[i]);
    }
    return grid_fold_lanes(value, combine);
}

// The next turn may start before all have read this one's partials, so two sets alternate.
template <class T, class Combine>
GRID_FUNCTION T grid_reduce(grid_worker *worker, T value, bool is_sum, Combine combine) {
    if (grid_begin_turn(worker, sizeof(T))) value = grid_fold_lanes(value, combine);
    uint32_t set = worker->turn / 2 % 2, warps = blockDim.x / 32, warp = threadIdx.x / 32;
    uint64_t *near = grid_warp_partials[set], *far = worker->workspace + GRID_HEADER_WORDS + set * GRID_MOST_PARTIALS;
    bool in_cluster = worker->scope == GRID_IN_CLUSTER;
    if (threadIdx.x % 32 == 0) *(T *)(in_cluster ? &far[blockIdx.x * warps + warp] : &near[warp]) = value;
    grid_gather(worker);
    if (worker->scope != GRID_IN_DEVICE) {
        grid_end_turn(worker);
        return in_cluster ? grid_fold<T, 8>(far, gridDim.x * warps, is_sum, combine)
                          : grid_fold<T, 1>(near, warps, is_sum, combine);
    }
    if (warp == 0 && !grid_is_last(worker)) {
        value = grid_fold<T, 1>(near, warps, is_sum, combine);
        if (threadIdx.x == 0) *(T *)&far[blockIdx.x] = value, grid_cross(worker, GRID_ARRIVAL);
        __syncwarp();
        value = grid_fold<T, 9>(far, gridDim.x, is_sum, combine);
        if (threadIdx.x == 0) *(T *)&grid_result = value;
    }
    grid_block_barrier();
    grid_end_turn(worker);
    return *(const T *)&grid_result;
}

#if GRID_REDUCES
#define GRID_REDUCTION(name, T, combine)                                                                \
    GRID_FUNCTION T name(grid_worker *worker, T value) {                                                \
        const bool is_sum = combine(1, 2) == 3;                                                         \
        return grid_reduce(worker, value, is_sum, [](T a, T b) { return combine(a, b); });              \
    }
#else
#define GRID_REDUCTION(name, T, combine) // They would only slow the compiler down.
#endif
