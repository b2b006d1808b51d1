// Records against the step, or fields of one axis against their index, as a line plot.
#include "pictures/figure.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

constexpr int PLOT_WIDTH = 600;
constexpr int PLOT_HEIGHT = 340;
constexpr int PLAIN_MARGIN = 32;
constexpr int LEGEND_MARGIN = 170;
constexpr int LEGEND_PITCH = 20;
constexpr double LINE_WIDTH = 1.8;

int64_t count_curves(const struct result *result) {
    const gstep_layout *layout = &result->layout;
    if (layout->rank == 1) return 1;
    return layout->rank != 2 ? 0 : result->is_record ? layout->shape[1] : result->is_list ? layout->shape[0] : 0;
}

static size_t count_points(const struct result *result) {
    return (size_t)result->layout.shape[result->is_record ? 0 : result->layout.rank - 1];
}

static double position_of(const struct result *result, size_t point) {
    return result->is_record ? (double)result->steps[point] : (double)point;
}

// Points that fall in one column of pixels are drawn as a single stroke, so time goes to reading them, not to ink.
struct pen {
    struct canvas *canvas;
    int ink;
    bool is_down;
    double x, y, top, bottom;
};

static void finish_column(const struct pen *pen) {
    if (pen->is_down) canvas_line(pen->canvas, pen->x, pen->top, pen->x, pen->bottom, pen->ink, LINE_WIDTH);
}

// A value that is not finite leaves a gap.
static void move_pen(struct pen *pen, double x, double y) {
    if (!pen->is_down || isnan(y) || (int)x != (int)pen->x) {
        finish_column(pen);
        if (pen->is_down && !isnan(y)) canvas_line(pen->canvas, pen->x, pen->y, x, y, pen->ink, LINE_WIDTH);
        pen->top = pen->bottom = y;
    }
    pen->is_down = !isnan(y);
    pen->x = x, pen->y = y;
    if (y < pen->top) pen->top = y;
    if (y > pen->bottom) pen->bottom = y;
}

struct plot {
    struct canvas *canvas;
    struct box box;
    struct scale across, upwards;
    int curves, drawn;
};

static void draw_curve(const struct plot *plot, const struct result *result, const char *values, size_t curve,
                       int ink) {
    struct element element = element_of(result->layout.type);
    struct pen pen = {plot->canvas, ink};
    size_t points = count_points(result);
    for (size_t i = 0; i < points; i++) {
        size_t at = result->is_record ? i * (size_t)count_curves(result) + curve : curve * points + i;
        double x = plot->box.left + plot->box.width * scale_fraction(plot->across, position_of(result, i));
        double value = (double)element_read(element, values + at * (size_t)element.size);
        double y = plot->box.top + plot->box.height * (1 - scale_fraction(plot->upwards, value));
        move_pen(&pen, x, y);
        if (points <= 30 && !isnan(y)) canvas_line(plot->canvas, x, y, x, y, ink, 3 * LINE_WIDTH);
    }
    finish_column(&pen);
}

static void draw_legend_entry(const struct plot *plot, const struct result *result, size_t curve, int ink) {
    int x = plot->box.left + plot->box.width + 14, y = plot->box.top + 8 + LEGEND_PITCH * plot->drawn;
    char text[256] = "";
    append(text, sizeof text, "%s%s", result->name, result->index);
    if (result->layout.rank == 2) append(text, sizeof text, "[%zu]", curve);
    canvas_line(plot->canvas, x, y + 0.5, x + 18, y + 0.5, ink, 3);
    canvas_text(plot->canvas, x + 25, y, FROM_LEFT, SMALL_TEXT, text);
}

static exit_status draw_result(struct plot *plot, const struct result *result) {
    struct view view;
    TRY(result_view(result, 0, layout_count(&result->layout), &view));
    for (size_t curve = 0; curve < (size_t)count_curves(result); curve++, plot->drawn++) {
        draw_curve(plot, result, view.values, curve, 1 + plot->drawn);
        if (plot->curves > 1) draw_legend_entry(plot, result, curve, 1 + plot->drawn);
    }
    free(view.copy);
    return EXIT_OK;
}

exit_status draw_curves(const struct target *target, struct canvas *canvas, struct box *box) {
    *box = (struct box){LEFT_MARGIN, TOP_MARGIN, PLOT_WIDTH, PLOT_HEIGHT};
    struct plot plot = {canvas, *box, .upwards = choose_scale(target->style, target->shown, false)};
    struct range positions = empty_range();
    for (const struct result *result = target->results; result < target->results + target->count; result++) {
        plot.curves += (int)count_curves(result);
        if (!count_points(result)) continue;
        positions.low = 0;
        positions.high = fmax(positions.high, position_of(result, count_points(result) - 1));
        if (result->is_record && *result->index) positions.low = position_of(result, 0);
    }
    plot.across = scale_around(positions);
    double margin = target->style->has_range ? 0 : 0.04 * plot.upwards.high - 0.04 * plot.upwards.low;
    plot.upwards = (struct scale){fmax(plot.upwards.low - margin, -DBL_MAX), fmin(plot.upwards.high + margin, DBL_MAX)};

    TRY(canvas_create(canvas, box->left + box->width + (plot.curves > 1 ? LEGEND_MARGIN : PLAIN_MARGIN),
                      box->top + box->height + BOTTOM_MARGIN, nullptr));
    draw_axis(canvas, *box, BOTTOM_SIDE, plot.across, ONLY_WHOLE | WITH_GRID);
    draw_axis(canvas, *box, LEFT_SIDE, plot.upwards, WITH_GRID);
    canvas_text(canvas, box->left + box->width / 2, box->top + box->height + 34, CENTRED, SMALL_TEXT,
                target->results->is_record ? "step" : "index");
    for (int i = 0; i < target->count; i++) TRY(draw_result(&plot, &target->results[i]));
    return EXIT_OK;
}
