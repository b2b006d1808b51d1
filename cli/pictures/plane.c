// Two axes of a result, in colours, beside a colour bar.
#include "pictures/figure.h"

#include <math.h>
#include <stdlib.h>

constexpr int USUAL_SIDE = 600;
constexpr int LONGEST_SIDE = 1024;
constexpr int LEAST_WIDTH = 240;
constexpr int LEAST_HEIGHT = 120;
constexpr int BAR_GAP = 16;
constexpr int BAR_WIDTH = 16;
constexpr int RIGHT_MARGIN = 112;

// The cells from `first` up to `end` fall on one of the pixels along an axis.
struct span {
    size_t first, end;
};

static struct span span_of(int pixel, int pixels, size_t cells) {
    if (cells < (size_t)pixels) {
        size_t cell = (2 * (size_t)pixel + 1) * cells / (2 * (size_t)pixels);
        return (struct span){cell, cell + 1};
    }
    return (struct span){(size_t)pixel * cells / (size_t)pixels, (size_t)(pixel + 1) * cells / (size_t)pixels};
}

static exit_status resample_row(const struct result *result, struct span rows, double *row, int width, double *to) {
    size_t columns = (size_t)result->layout.shape[result->layout.rank - 1];
    struct element element = element_of(result->layout.type);
    struct view view;
    TRY(result_view(result, rows.first * columns, (rows.end - rows.first) * columns, &view));
    for (size_t j = 0; j < rows.end - rows.first; j++) {
        elements_widen(element, view.values + j * columns * (size_t)element.size, row, columns);
        for (int x = 0; x < width; x++) {
            struct span span = span_of(x, width, columns);
            double weight = 1 / (double)((rows.end - rows.first) * (span.end - span.first));
            for (size_t i = span.first; i < span.end; i++) to[x] += weight * row[i];
        }
    }
    free(view.copy);
    return EXIT_OK;
}

exit_status resample(const struct result *result, int height, int width, double **values) {
    size_t count = layout_count(&result->layout), columns = (size_t)result->layout.shape[result->layout.rank - 1];
    double *row = calloc(columns + 1, sizeof *row);
    *values = calloc((size_t)height * (size_t)width, sizeof **values);
    exit_status status = row && *values ? EXIT_OK : OUT_OF_MEMORY();
    for (int y = 0; y < height && count && !status; y++)
        status = resample_row(result, span_of(y, height, count / columns), row, width, *values + y * width);
    free(row);
    return status;
}

// Cells are square, and a whole number of pixels where they are enlarged, unless that leaves only a sliver.
static struct box choose_box(const struct result *result) {
    if (result->is_record) return (struct box){LEFT_MARGIN, TOP_MARGIN, USUAL_SIDE, USUAL_SIDE * 3 / 4};
    double rows = (double)result->layout.shape[0], columns = (double)result->layout.shape[1],
           longest = fmax(fmax(rows, columns), 1);
    double zoom = longest <= USUAL_SIDE ? floor(USUAL_SIDE / longest) : fmin(LONGEST_SIDE / longest, 1);
    return (struct box){LEFT_MARGIN, TOP_MARGIN, (int)fmax(round(zoom * columns), LEAST_WIDTH),
                        (int)fmax(round(zoom * rows), LEAST_HEIGHT)};
}

// An index stands at the middle of its cell. A record's rows are labelled with their steps.
static void draw_indices(const struct result *result, struct canvas *canvas, struct box box) {
    const int64_t *shape = result->layout.shape;
    struct scale rows = {-0.5, (double)shape[0] - 0.5};
    if (result->is_record) {
        double first = (double)result->steps[0], last = (double)result->steps[shape[0] - 1];
        double half = shape[0] > 1 ? 0.5 * (last - first) / (double)(shape[0] - 1) : 0.5;
        rows = (struct scale){first - half, last + half};
        canvas_text(canvas, 6, box.top + box.height / 2, FROM_LEFT, SMALL_TEXT, "step");
    }
    draw_axis(canvas, box, LEFT_SIDE, rows, ONLY_WHOLE | DOWNWARDS);
    draw_axis(canvas, box, BOTTOM_SIDE, (struct scale){-0.5, (double)shape[1] - 0.5}, ONLY_WHOLE);
}

static void draw_bar(const struct result *result, struct canvas *canvas, struct box box, struct scale scale) {
    struct box bar = {box.left + box.width + BAR_GAP, box.top, BAR_WIDTH, box.height};
    for (int y = 0; y < bar.height; y++)
        canvas_fill(canvas, (struct box){bar.left, bar.top + y, bar.width, 1}, map_entry(1 - (y + 0.5) / bar.height));
    canvas_outline(canvas, bar);
    draw_axis(canvas, bar, RIGHT_SIDE, scale, element_of(result->layout.type).kind != 'f' ? ONLY_WHOLE : 0);
}

exit_status draw_plane(const struct target *target, struct canvas *canvas, struct box *box) {
    const struct result *result = target->results;
    *box = choose_box(result);
    TRY(canvas_create(canvas, box->left + box->width + RIGHT_MARGIN, box->top + box->height + BOTTOM_MARGIN,
                      colour_map_of(target->style)));
    if (!layout_count(&result->layout)) return EXIT_OK;
    struct scale scale = choose_scale(target->style, target->shown, true);
    double *values;
    exit_status status = resample(result, box->height, box->width, &values);
    for (int y = 0; y < box->height && !status; y++)
        for (int x = 0; x < box->width; x++)
            canvas->pixels[(box->top + y) * canvas->width + box->left + x] =
                map_entry(scale_fraction(scale, values[y * box->width + x]));
    free(values);
    draw_indices(result, canvas, *box);
    draw_bar(result, canvas, *box, scale);
    return status;
}
