// Signals that ask the command to stop, and the clock.
#include "cli.h"

#include <signal.h>
#include <time.h>

static atomic_int caught;
static _Atomic double caught_at;

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void die_of(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

// `timeout` and job schedulers may send one request twice, and only a person at the keyboard means "now".
static void on_signal(int number) {
    if (caught && number == SIGINT && clock_seconds() - caught_at > 1) die_of(number);
    if (caught) return;
    caught_at = clock_seconds();
    caught = number;
}

void catch_interrupts(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    sigaction(SIGHUP, nullptr, &hangup);
    if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr); // As under nohup.
    signal(SIGPIPE, SIG_IGN); // Ctrl-C also ends a `tee` that reads our messages, and there is still saving to do.
}

bool is_interrupted(void) { return caught; }

void die_if_interrupted(void) {
    if (caught) die_of(caught);
}
