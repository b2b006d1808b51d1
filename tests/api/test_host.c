// The library inside someone else's process: their locale, rounding mode, signals, stacks, threads and forks.
#include "support.h"

#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int THREADS = 16;
constexpr int MANY_CELLS = 200000;

static void decimal_comma(void **) {
    assert_non_null(setlocale(LC_ALL, "de_DE"));
    double value = 2;
    assert_ok(run_on_values("field u: f64[x]\nstep: u = u*0.5", "cpu", &value, 1, 1));
    assert_true(value == 1);
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
}

static void rounding_mode(void **) {
    for (int i = 0; i < 2; i++) {
        double value = 1;
        fesetround(FE_UPWARD);
        assert_ok(run_on_values("field u: f64[x]\nstep: u = u/3 + 1/3", i ? "cpu" : "reference", &value, 1, 1));
        assert_int_equal(fegetround(), FE_UPWARD);
        fesetround(FE_TONEAREST);
        assert_true(value == 0x1.5555555555555p-1);
    }
}

static void ignored_children(void **) {
    double value = 1;
    signal(SIGCHLD, SIG_IGN);
    assert_ok(run_on_values("field u: f64[x]\nstep: u += 41", "cpu", &value, 1, 1));
    signal(SIGCHLD, SIG_DFL);
    assert_true(value == 42);
}

struct attempt {
    const char *source;
    gstep_status status;
    double value;
    bool names_limit;
};

static void *make_attempt(void *pointer) {
    struct attempt *attempt = pointer;
    attempt->status = run_on_values(attempt->source, "reference", &attempt->value, 1, 1);
    attempt->names_limit = strstr(gstep_last_error(), "more than");
    return nullptr;
}

// Runs `u = BEFORE... u AFTER...` from u = 1, on a small stack.
static struct attempt attempt_nested(const char *before, const char *after, int count) {
    char *source;
    size_t length;
    FILE *text = open_memstream(&source, &length);
    fputs("field u: f64[x]\nstep: u = ", text);
    for (int i = 0; i <= 2 * count; i++) fputs(i < count ? before : i == count ? "u" : after, text);
    fclose(text);

    struct attempt attempt = {.source = source, .value = 1};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
#ifndef __SANITIZE_ADDRESS__ // Its frames are several times larger.
    pthread_attr_setstacksize(&attributes, 256 << 10);
#endif
    assert_int_equal(pthread_create(&thread, &attributes, make_attempt, &attempt), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    free(source);
    return attempt;
}

static void deep_expressions(void **) {
    assert_true(attempt_nested("", "+1", 40000).value == 40001);
    assert_true(attempt_nested("(1+", ")", 95).value == 96);
    assert_true(attempt_nested("abs(", ")", 95).status == GSTEP_OK);
    assert_true(attempt_nested("-", "", 190).value == 1);
    const char *const too_deep[][2] = {{"", "+1"},  {"(1+", ")"}, {"-", ""}, {"[", "]"},
                                       {"", "[0]"}, {"u**", ""},  {"(", ")"}};
    for (size_t i = 0; i < sizeof too_deep / sizeof *too_deep; i++) {
        struct attempt attempt = attempt_nested(too_deep[i][0], too_deep[i][1], 100000);
        assert_int_equal(attempt.status, GSTEP_ERROR_SOURCE);
        assert_true(attempt.names_limit);
    }
}

// Moves a ramp along by `steps` cells, on enough cells to use the pool.
static bool shifts_correctly(int steps) {
    double *values = malloc(MANY_CELLS * sizeof *values);
    for (int i = 0; i < MANY_CELLS; i++) values[i] = i;
    bool is_right = !run_on_values("field u: f64[x] periodic\nstep: u = u[1]", "cpu", values, MANY_CELLS, steps);
    for (int i = 0; i < MANY_CELLS; i++) is_right &= values[i] == (i + steps) % MANY_CELLS;
    free(values);
    return is_right;
}

static void *shift_on_thread(void *steps) { return shifts_correctly(*(int *)steps) ? steps : nullptr; }

static void many_threads_on_a_cold_cache(void **) {
    pthread_t threads[THREADS];
    int steps[THREADS];
    for (int i = 0; i < THREADS; i++) {
        steps[i] = 40 + i;
        assert_int_equal(pthread_create(&threads[i], nullptr, shift_on_thread, &steps[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void cpu_after_fork(void **) {
    assert_true(shifts_correctly(50));
    pid_t child = fork();
    if (!child) _exit(!shifts_correctly(51) || !shifts_correctly(1));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimal_comma),
        cmocka_unit_test(rounding_mode),
        cmocka_unit_test(ignored_children),
        cmocka_unit_test(deep_expressions),
        cmocka_unit_test(many_threads_on_a_cold_cache),
        cmocka_unit_test(cpu_after_fork),
    };
    return cmocka_run_group_tests(tests, use_empty_cache, remove_cache);
}
