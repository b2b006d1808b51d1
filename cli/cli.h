// What the command's parts share. It uses the library only through its public headers.
#pragma once
#include "gridstep_ranks.h"

#include <stdatomic.h>
#include <stdio.h>

typedef enum { EXIT_OK, EXIT_FAILED_RUN, EXIT_BAD_INPUT } exit_status;

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        exit_status tried = (call);                                                                                    \
        if (tried) return tried;                                                                                       \
    } while (0)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* messages.c */

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
extern atomic_int complaint_count;
#define REFUSE(...) (complain(__VA_ARGS__), EXIT_BAD_INPUT)
#define FAIL(...) (complain(__VA_ARGS__), EXIT_FAILED_RUN)
#define OUT_OF_MEMORY() FAIL("out of memory")
exit_status check(gstep_status status); // Reports the library's error, if there is one.
// A line on the terminal that the next one, or any message, replaces. "" removes it.
void show_status_line(const char *text);
exit_status flush_output(exit_status status); // Passes that on, unless the output is lost.
void print_json_string(const char *text);
void print_json_report(const gstep_device *device, const gstep_report *report);
// Adds to a string, and cuts what does not fit.
void append(char *text, size_t capacity, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* guess.c: what to say about a name that is not known. Set `typed`, and offer each name that is. */

struct guess {
    const char *typed;
    char nearest[128], offered[256], advice[448];
    int distance;
};

void guess_offer(struct guess *guess, const char *name);
// "did you mean `x`?" if a name is near, else `introduction` and the names.
const char *guess_advice(struct guess *guess, const char *introduction);

/* interrupts.c */

double clock_seconds(void);
// From here on Ctrl-C, SIGTERM and SIGHUP only ask it to stop. Ctrl-C again, a second later, ends it at once.
void catch_interrupts(void);
bool is_interrupted(void);
void die_if_interrupted(void); // Of that signal, so that a shell or a scheduler sees what happened.

/* parallel.c */

constexpr int MOST_SHARES = 4;
typedef void share_worker(void *context, int share, size_t first, size_t bytes);
// Cuts the bytes into shares, at multiples of any element's size, and returns when threads have done them all.
void share_out(size_t bytes, share_worker *work, void *context);

/* program.c */

// The caller frees `*text` even if this fails.
exit_status load_program(const char *path, char **text, gstep_program **program);
const gstep_symbol *find_symbol(const gstep_program *program, const char *name); // Null if none.
// Refuses a name that is not of one of the `kinds`, a set of 1 << kind, which `what` puts in words.
exit_status need_symbol(const gstep_program *program, const char *name, int kinds, const char *what,
                        const gstep_symbol **symbol);
int count_symbols(const gstep_program *program, int kinds);

constexpr int ARRAY_KINDS = 1 << GSTEP_FIELD | 1 << GSTEP_TABLE;
constexpr int INPUT_KINDS = ARRAY_KINDS | 1 << GSTEP_PARAMETER | 1 << GSTEP_SCALAR;
constexpr int RESULT_KINDS = 1 << GSTEP_FIELD | 1 << GSTEP_SCALAR | 1 << GSTEP_RECORD;
constexpr int ALL_KINDS = INPUT_KINDS | RESULT_KINDS;

static inline bool is_among(const gstep_symbol *symbol, int kinds) { return kinds >> symbol->kind & 1; }

/* options.c */

struct words {
    char **at;
    int count;
};

// How pictures look.
struct style {
    const struct colour_map *colours; // Null if none was asked for.
    bool has_range, as_pixels;
    double low, high;
};

struct options {
    const char *subject; // The program's path, or the first expression.
    const char *boundary, *watched, *checkpoint, *resume;
    struct words inputs, outputs, links, devices;
    int64_t requests, seconds;
    int64_t steps; // -1 if it is not given.
    int64_t every, checkpoint_steps;
    double checkpoint_seconds;
    char decimal_mark; // Of text tables; 0 if each file must show its own.
    gstep_options run;
    gstep_division division;
    struct style style;
    bool has_seed, json, source, help;
};

// The last --device, or null.
static inline const char *chosen_device(const struct options *options) {
    return options->devices.count ? options->devices.at[options->devices.count - 1] : nullptr;
}

/* The commands */

constexpr int MOST_DEVICES = 64;

exit_status run_command(const struct options *options);
exit_status apply_command(const struct options *options);
exit_status explain_command(const struct options *options);
exit_status soak_command(const struct options *options);
exit_status devices_command(const struct options *options);
exit_status examples_command(const struct options *options);
