// A file of any format that results are written to.
#pragma once
#include "files/draft.h"
#include "files/result.h"

constexpr int NO_STEP = -1;
#define STEP_FORMAT "%08lld" // In the names of files, which then sort by step.

struct target {
    const struct format *format;
    const struct style *style;
    struct draft draft;

    // What to write next.
    const struct result *results;
    int count;
    int64_t step;

    // What lasts from one snapshot to the next.
    struct range shown; // A picture's scale only widens, so that frames can be compared.
    bool is_resumed;    // An earlier run made the series up to the first snapshot.
    void *series;
};

// Finds an unwritable destination. The caller calls target_close() even if this fails.
exit_status target_plan(struct target *target, const struct format *format, const char *path,
                        const struct style *style);
// Refuses results whose shapes or types the format cannot hold.
exit_status target_check(const struct target *target);
// Leaves a whole draft to commit, or adds to a series.
exit_status target_write(struct target *target);
void target_close(struct target *target);

// A piece_taker whose context is a target.
exit_status target_put(void *target, const void *bytes, size_t count);
