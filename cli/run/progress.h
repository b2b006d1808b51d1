// A progress bar, on a terminal only.
#pragma once
#include "cli.h"

struct progress {
    bool is_shown;
    int64_t last_step;
    double cells, began, drawn_at;
    // The rate is measured from the first report on, which leaves out compiling.
    int64_t first_step;
    double first_at;
};

struct progress progress_start(int64_t last_step, double cells);
void progress_show(struct progress *progress, int64_t step); // Not more often than the eye can follow.
