#include "run/progress.h"

#include "pictures/live_view.h"

#include <math.h>

constexpr double QUIET_SECONDS = 0.25; // A run that is over by then shows no bar.
constexpr double REDRAW_SECONDS = 0.1;
constexpr int WIDEST_BAR = 40;
constexpr int NARROWEST_BAR = 8;

struct progress progress_start(int64_t last_step, double cells) {
    return (struct progress){has_terminal(), last_step, cells, clock_seconds()};
}

static void append_time(char *text, size_t capacity, double seconds) {
    long whole = lround(fmin(seconds, 1e12));
    if (whole >= 48 * 3600)
        append(text, capacity, "%.3g days", seconds / (24 * 3600));
    else if (whole >= 3600)
        append(text, capacity, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
    else if (whole >= 60)
        append(text, capacity, "%ld min %02ld s", whole / 60, whole % 60);
    else
        append(text, capacity, "%ld s", whole);
}

void progress_show(struct progress *progress, int64_t step) {
    if (!progress->is_shown) return;
    double now = clock_seconds();
    if (progress->first_at == 0) progress->first_at = now, progress->first_step = step;
    if (now - progress->began < QUIET_SECONDS || now - progress->drawn_at < REDRAW_SECONDS) return;
    progress->drawn_at = now;

    double done = (double)step / (double)progress->last_step;
    char figures[160] = "", line[320] = "";
    append(figures, sizeof figures, "%3d%%  step %lld", (int)(100 * done), (long long)step);
    if (step > progress->first_step) {
        double rate = (double)(step - progress->first_step) / (now - progress->first_at);
        append(figures, sizeof figures, "  %.3g GCells/s  ", 1e-9 * rate * progress->cells);
        append_time(figures, sizeof figures, (double)(progress->last_step - step) / rate);
        append(figures, sizeof figures, " left");
    }
    int columns, rows;
    terminal_size(&columns, &rows);
    int width = (int)fmin(columns - 58, WIDEST_BAR);
    for (int i = 0; i < width && width >= NARROWEST_BAR; i++)
        append(line, sizeof line, "%s", i < done * width - 0.5 ? "\u2588" : "\u2591");
    append(line, sizeof line, " %.*s", (int)fmax(columns - 2 - (width >= NARROWEST_BAR ? width : 0), 0), figures);
    show_status_line(line);
}
