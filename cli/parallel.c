// Passes over large arrays, which one core cannot make as fast as memory allows.
#include "cli.h"

#include <pthread.h>
#include <sched.h>

constexpr int LEAST_SHARE_BYTES = 8 << 20;

struct share {
    share_worker *work;
    void *context;
    int number;
    size_t first, bytes;
};

static void *do_share(void *argument) {
    const struct share *share = argument;
    share->work(share->context, share->number, share->first, share->bytes);
    return nullptr;
}

void share_out(size_t bytes, share_worker *work, void *context) {
    cpu_set_t cores;
    size_t most =
        bytes < 2 * LEAST_SHARE_BYTES || sched_getaffinity(0, sizeof cores, &cores) ? 1 : (size_t)CPU_COUNT(&cores);
    size_t each = (bytes / smaller(most, MOST_SHARES) / LEAST_SHARE_BYTES + 1) * LEAST_SHARE_BYTES;
    struct share shares[MOST_SHARES];
    pthread_t threads[MOST_SHARES];
    int count = 0, started = 0;
    for (size_t first = 0; first < bytes; first += each, count++)
        shares[count] = (struct share){work, context, count, first, smaller(each, bytes - first)};
    while (started < count - 1 && !pthread_create(&threads[started], nullptr, do_share, &shares[started])) started++;
    for (int i = started; i < count; i++) do_share(&shares[i]);
    for (int i = 0; i < started; i++) pthread_join(threads[i], nullptr);
}
