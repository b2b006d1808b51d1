#include "backend/cpu/pool.h"

#include "support/integers.h"
#include "support/os.h"

#include <pthread.h>
#include <stdatomic.h>

constexpr double LIGHT_SECONDS = 30e-6;
constexpr double LONG_YIELD_SECONDS = 0.5e-3;
constexpr double CROWDED_SECONDS = 0.1;
constexpr int SPINS_BEFORE_YIELDING = 2000;
constexpr int YIELDS_BEFORE_SLEEPING = 400;

// Each worker starts on its own share, so that the same cells stay in the same caches, and then helps with the rest.
struct share {
    alignas(CACHE_LINE) _Atomic int64_t next;
    int64_t first, end;
};

struct crew {
    const struct job *job;
    int size;
    struct share shares[MOST_WORKERS];
};

// A caller takes a helper from IDLE to RESERVED to ASKED. Whichever of the two moves it on from there decides whether
// it joins in.
enum { IDLE, RESERVED, ASKED, BUSY, DONE };

struct helper {
    alignas(CACHE_LINE) atomic_int state;
    atomic_bool sleeping;
    struct crew *crew;
    int worker;
    pthread_mutex_t mutex;
    pthread_cond_t asked;
};

static struct helper helpers[MOST_WORKERS - 1];
static atomic_int helper_count;
static pthread_mutex_t hiring = PTHREAD_MUTEX_INITIALIZER;

static void work(struct crew *crew, int worker) {
    const struct job *job = crew->job;
    uint64_t float_mode = os_enter_float_mode(job->flush);
    if (job->is_joint) job->run(job->context, crew->size, worker);
    double began = os_seconds();
    bool is_light = false;
    for (int i = 0; i < crew->size && !job->is_joint; i++) {
        struct share *share = &crew->shares[(worker + i) % crew->size];
        if (i == 1) is_light = os_seconds() - began < LIGHT_SECONDS;
        // Taking over a light task would move its cells to another cache and back, which takes longer than it does.
        if (is_light && atomic_load_explicit(&share->next, memory_order_relaxed) != share->first) continue;
        for (int64_t task; atomic_load_explicit(&share->next, memory_order_relaxed) < share->end &&
                           (task = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed)) < share->end;)
            job->run(job->context, task, worker);
    }
    os_leave_float_mode(float_mode);
}

// A thread that yields to a busy process is gone for that one's whole turn, while one that sleeps can cut in.
static thread_local double crowded_until;

static bool is_crowded(void) { return crowded_until > 0 && os_seconds() < crowded_until; }

static void give_way(void) {
    double began = os_seconds();
    if (began < crowded_until) {
        os_nap();
        return;
    }
    os_yield();
    double ended = os_seconds();
    crowded_until = ended - began > LONG_YIELD_SECONDS ? ended + CROWDED_SECONDS : 0;
}

void pool_pause(int turn) { turn < SPINS_BEFORE_YIELDING ? os_relax() : give_way(); }

static bool move(struct helper *helper, int from, int to) {
    return atomic_compare_exchange_strong(&helper->state, &from, to);
}

static void await_request(struct helper *helper) {
    for (int turn = 0; turn < SPINS_BEFORE_YIELDING + YIELDS_BEFORE_SLEEPING; turn++) {
        if (atomic_load(&helper->state) == ASKED) return;
        if (turn >= SPINS_BEFORE_YIELDING && is_crowded()) break;
        pool_pause(turn);
    }
    pthread_mutex_lock(&helper->mutex);
    atomic_store(&helper->sleeping, true);
    if (atomic_load(&helper->state) != ASKED) pthread_cond_wait(&helper->asked, &helper->mutex);
    atomic_store(&helper->sleeping, false);
    pthread_mutex_unlock(&helper->mutex);
}

static void *serve(void *pointer) {
    for (struct helper *helper = pointer;;) {
        await_request(helper);
        if (!move(helper, ASKED, BUSY)) continue;
        work(helper->crew, helper->worker);
        atomic_store(&helper->state, DONE);
    }
    return nullptr;
}

// A child has none of its parent's threads, so it hires its own.
static void forget_helpers(void) {
    atomic_store(&helper_count, 0);
    pthread_mutex_init(&hiring, nullptr);
}

static void watch_forks(void) { pthread_atfork(nullptr, nullptr, forget_helpers); }

static void hire(int wanted) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&hiring);
    for (int count = atomic_load(&helper_count); count < wanted; atomic_store(&helper_count, ++count)) {
        struct helper *helper = &helpers[count];
        atomic_store(&helper->state, IDLE);
        atomic_store(&helper->sleeping, false);
        pthread_mutex_init(&helper->mutex, nullptr);
        pthread_cond_init(&helper->asked, nullptr);
        if (!os_start_thread(serve, helper)) break;
    }
    pthread_mutex_unlock(&hiring);
}

static void ask(struct helper *helper, struct crew *crew, int worker) {
    helper->crew = crew;
    helper->worker = worker;
    atomic_store(&helper->state, ASKED);
    if (!atomic_load(&helper->sleeping)) return;
    pthread_mutex_lock(&helper->mutex);
    pthread_cond_signal(&helper->asked);
    pthread_mutex_unlock(&helper->mutex);
}

static void dismiss(struct helper *helper) {
    if (!helper->crew->job->is_joint && move(helper, ASKED, IDLE)) return;
    for (int turn = 0; atomic_load(&helper->state) != DONE; turn += turn < SPINS_BEFORE_YIELDING) pool_pause(turn);
    atomic_store(&helper->state, IDLE);
}

void pool_run(const struct job *job) {
    int wanted = (int)min_i64(min_i64(job->workers, job->tasks), MOST_WORKERS) - 1;
    if (atomic_load(&helper_count) < wanted) hire(wanted);

    struct helper *hired[MOST_WORKERS];
    int size = 1;
    for (int i = 0, count = atomic_load(&helper_count); i < count && size <= wanted; i++)
        if (move(&helpers[i], IDLE, RESERVED)) hired[size++] = &helpers[i];
    struct crew crew;
    crew.job = job;
    crew.size = size;
    for (int worker = 0; worker < size; worker++) {
        crew.shares[worker].first = job->tasks * worker / crew.size;
        atomic_init(&crew.shares[worker].next, crew.shares[worker].first);
        crew.shares[worker].end = job->tasks * (worker + 1) / crew.size;
    }
    for (int worker = 1; worker < size; worker++) ask(hired[worker], &crew, worker);
    work(&crew, 0);
    for (int worker = 1; worker < size; worker++) dismiss(hired[worker]);
}
