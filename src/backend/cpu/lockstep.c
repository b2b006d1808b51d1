// Takes a portable kernel's workers from sync to sync. Each thread resumes its share of them, and then meets the other
// threads. Only threads that are running take part, so a meeting always ends.
#include "backend/cpu/cpu.h"

#include "backend/cpu/pool.h"

#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "kernels/worker_cpu.inc"

constexpr double ALONE_SECONDS = 30e-6;
constexpr double TRIAL_SECONDS = 200e-6;
constexpr double STRETCH_SECONDS = 50e-3;
constexpr double SHORT_PHASE_SECONDS = 20e-6;

// A thread's report is the phase's number, whether time is up, and how many of its workers have left.
constexpr int TIME_IS_UP = 1 << 10;
constexpr int PHASE_SHIFT = 11;
constexpr int WARM_PHASES = 2;
constexpr int PHASES_PER_GLANCE = 16;
constexpr int UNTIMED_TURNS = 100;

// A thread can be one phase ahead of another, so two reports take turns.
struct seat {
    alignas(CACHE_LINE) _Atomic uint64_t reports[2];
    double idle_seconds;
};

// A stretch of phases on one number of threads.
struct stretch {
    void (*resume)(struct grid_worker *worker);
    struct grid_worker *workers;
    double seconds;  // How long it is to last, and then how long it did.
    int warm_phases; // Untimed, while threads wake and caches fill.
    struct seat *seats;

    int left;
    double phase_seconds, idle_share;
};

static uint64_t await_report(_Atomic uint64_t *place, uint64_t phase, struct seat *own) {
    double idle_since = 0;
    uint64_t report;
    for (int turn = 0; (report = atomic_load_explicit(place, memory_order_acquire)) >> PHASE_SHIFT != phase;
         turn += turn < INT_MAX) {
        if (turn == UNTIMED_TURNS) idle_since = os_seconds();
        pool_pause(turn);
    }
    if (idle_since > 0) own->idle_seconds += os_seconds() - idle_since;
    return report;
}

// Each reads every other's report. That takes one trip between cores, where a shared counter takes one for each thread.
static int meet(struct seat *seats, int count, int own, uint64_t phase, int news) {
    atomic_store_explicit(&seats[own].reports[phase % 2], phase << PHASE_SHIFT | (uint64_t)news, memory_order_release);
    for (int i = 0; i < count; i++)
        if (i != own)
            news += (int)(await_report(&seats[i].reports[phase % 2], phase, &seats[own]) % (1 << PHASE_SHIFT));
    return news;
}

// The first thread keeps the time.
static void take_part(void *context, int64_t threads, int own) {
    struct stretch *shared = context;
    void (*resume)(struct grid_worker *) = shared->resume;
    struct grid_worker *workers = shared->workers;
    struct seat *seats = shared->seats;
    int64_t first = workers->count * own / threads, end = workers->count * (own + 1) / threads, phase = 0;
    int news = 0;
    double began = own ? 0 : os_seconds();
    while (!news) {
        phase++;
        for (int64_t i = first; i < end; i++) {
            resume(&workers[i]);
            news += workers[i].has_left;
        }
        if (!own && phase > shared->warm_phases && (phase < PHASES_PER_GLANCE || phase % PHASES_PER_GLANCE == 0) &&
            os_seconds() - began > shared->seconds)
            news += TIME_IS_UP;
        news = meet(seats, (int)threads, own, (uint64_t)phase, news);
        if (phase == shared->warm_phases) began = os_seconds(), seats[own].idle_seconds = 0;
    }
    if (own) return;
    shared->left = news % TIME_IS_UP;
    shared->seconds = os_seconds() - began;
    shared->phase_seconds = shared->seconds / fmax((double)(phase - shared->warm_phases), 1);
}

static void run_stretch(struct stretch *stretch, int threads, double seconds, int warm_phases) {
    struct seat seats[threads];
    memset(seats, 0, sizeof seats);
    *stretch = (struct stretch){stretch->resume, stretch->workers, seconds, warm_phases, seats};
    pool_run(&(struct job){take_part, stretch, threads, threads, .is_joint = true});
    for (int i = 0; i < threads; i++)
        stretch->idle_share = fmax(stretch->idle_share, seats[i].idle_seconds / stretch->seconds);
    stretch->seats = nullptr;
}

// Where phases are short, or other programs hold the cores, fewer threads can be faster.
static int try_thread_counts(struct stretch *stretch, int threads) {
    run_stretch(stretch, threads, TRIAL_SECONDS, WARM_PHASES);
    int best = threads;
    double best_seconds = stretch->phase_seconds;
    if (best_seconds > SHORT_PHASE_SECONDS && stretch->idle_share < 0.5) return best;
    while (threads > 1 && !stretch->left && stretch->phase_seconds < 2 * best_seconds) {
        threads = (threads + 1) / 2;
        run_stretch(stretch, threads, TRIAL_SECONDS, WARM_PHASES);
        if (stretch->phase_seconds < best_seconds) best = threads, best_seconds = stretch->phase_seconds;
    }
    return best;
}

// Between stretches the threads go back to the pool, so that callers who came later get their turn.
int lockstep_run(const struct cpu_kernel *kernel, struct grid_worker *workers, int threads, bool starts_alone) {
    struct stretch stretch = {kernel->run_worker, workers};
    if (starts_alone) run_stretch(&stretch, 1, ALONE_SECONDS, 0);
    while (!stretch.left) {
        double began = os_seconds();
        int best = try_thread_counts(&stretch, threads);
        double tried = os_seconds() - began;
        if (!stretch.left) run_stretch(&stretch, best, fmin(20 * tried, fmax(STRETCH_SECONDS, 4 * tried)), 0);
    }
    return stretch.left;
}
