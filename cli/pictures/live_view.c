#include "pictures/live_view.h"

#include "pictures/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr int CURVE_PIXELS = 32;
constexpr int BAR_CELLS = 16;
constexpr int SPARE_ROWS = 3;

bool has_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && !strcmp(kind, "dumb"));
}

void terminal_size(int *columns, int *rows) {
    struct winsize size = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    *columns = size.ws_col ? size.ws_col : 80, *rows = size.ws_row ? size.ws_row : 24;
}

exit_status live_view_check(const struct result *result) {
    if (!result->is_list && (result->layout.rank == 1 || result->layout.rank == 2)) return EXIT_OK;
    return REFUSE("--watch shows one field of one or two axes%s",
                  result->is_list ? "; choose from the list, as in 'f[0]'" : "");
}

static int cube_level(uint8_t value) { return value < 48 ? 0 : value < 115 ? 1 : (value - 35) / 40; }

struct frame {
    FILE *text;
    const struct colour_map *map;
    bool has_true_colour; // Otherwise colours come from the cube of 6x6x6.
};

enum layer { FOREGROUND = 38, BACKGROUND = 48 };

static void set_colour(const struct frame *frame, enum layer layer, double fraction) {
    struct colour c = map_colour(frame->map, fraction);
    if (frame->has_true_colour)
        fprintf(frame->text, "\033[%d;2;%d;%d;%dm", layer, c.red, c.green, c.blue);
    else
        fprintf(frame->text, "\033[%d;5;%dm", layer,
                16 + 36 * cube_level(c.red) + 6 * cube_level(c.green) + cube_level(c.blue));
}

// A character holds two pixels, one above the other. A curve is filled from below, in the colour of its value.
static void put_cell(const struct frame *frame, const double *fractions, bool is_curve, struct box box, int x, int y) {
    if (is_curve) {
        double filled = isnan(fractions[x]) ? box.height : 1 + fractions[x] * (box.height - 1);
        set_colour(frame, FOREGROUND, fractions[x]);
        fputs(filled >= box.height - y - 0.5 ? "\u2588" : filled >= box.height - y - 1.5 ? "\u2584" : " ", frame->text);
        return;
    }
    set_colour(frame, FOREGROUND, fractions[y * box.width + x]);
    set_colour(frame, BACKGROUND, fractions[(y + 1) * box.width + x]);
    fputs("\u2580", frame->text);
}

static struct box fit_to_terminal(const struct result *result) {
    int columns, rows;
    terminal_size(&columns, &rows);
    double width = fmax(columns - 1, 1), height = 2 * fmax(rows - SPARE_ROWS, 1);
    if (result->layout.rank == 1) return (struct box){.width = (int)width, .height = (int)fmin(height, CURVE_PIXELS)};
    double ny = fmax((double)result->layout.shape[0], 1), nx = fmax((double)result->layout.shape[1], 1),
           zoom = fmin(width / nx, height / ny);
    return (struct box){.width = (int)fmax(zoom * nx, 1), .height = 2 * (int)fmax(zoom * ny / 2, 1)};
}

static void put_caption(const struct frame *frame, const struct result *result, int64_t step, const struct range *range,
                        struct scale scale) {
    fprintf(frame->text, "%s%s at step %lld   %.4g ", result->name, result->index, (long long)step, scale.low);
    for (int i = 0; i < BAR_CELLS; i++) set_colour(frame, BACKGROUND, i / (BAR_CELLS - 1.0)), putc(' ', frame->text);
    char nonfinite[SHAPE_BYTES];
    fprintf(frame->text, "\033[0m %.4g  %s\033[K\n", scale.high, nonfinite_text(range, nonfinite));
}

static exit_status compose(struct live_view *view, const struct frame *frame, const struct result *result,
                           int64_t step) {
    view->shown.nans = view->shown.infinities = 0;
    TRY(range_extend(&view->shown, result));
    struct scale scale = choose_scale(view->style, view->shown, true);
    struct box box = fit_to_terminal(result);
    bool is_curve = result->layout.rank == 1;
    int height = is_curve ? 1 : box.height;
    double *values;
    exit_status status = resample(result, height, box.width, &values);
    if (status) return free(values), status;
    for (int i = 0; i < height * box.width; i++) values[i] = scale_fraction(scale, values[i]);

    // Wrapping is off meanwhile, so that a long caption still takes one line.
    if (view->lines && view->complaints == complaint_count) fprintf(frame->text, "\033[%dA", view->lines);
    fputs("\r\033[?7l", frame->text);
    for (int y = 0; y < box.height; y += 2) {
        for (int x = 0; x < box.width; x++) put_cell(frame, values, is_curve, box, x, y);
        fputs("\033[0m\033[K\n", frame->text);
    }
    put_caption(frame, result, step, &view->shown, scale);
    fputs("\033[?7h\033[J", frame->text);
    view->lines = box.height / 2 + 1, view->complaints = complaint_count;
    free(values);
    return EXIT_OK;
}

// The frame goes out in one write, so that it does not flicker.
exit_status live_view_draw(struct live_view *view, const struct result *result, int64_t step) {
    char *text = nullptr;
    size_t length = 0;
    const char *colours = getenv("COLORTERM");
    struct frame frame = {open_memstream(&text, &length), colour_map_of(view->style),
                          colours && (!strcmp(colours, "truecolor") || !strcmp(colours, "24bit"))};
    if (!frame.text) return OUT_OF_MEMORY();
    exit_status status = compose(view, &frame, result, step);
    if (!fclose(frame.text) && !status) fwrite(text, 1, length, stderr);
    free(text);
    return status;
}
