// Scales, and their ticks at round numbers.
#include "pictures/figure.h"

#include <float.h>
#include <math.h>

constexpr int TICK_LENGTH = 4;
constexpr int MOST_TICKS = 40;
constexpr int GRID_SHADE = 1;

struct scale scale_around(struct range range) {
    if (range.low > range.high) return (struct scale){0, 1};
    if (range.high / 2 - range.low / 2 > 1e-300) return (struct scale){range.low, range.high};
    double margin = fabs(range.low) > 1e-290 ? 0.1 * fabs(range.low) : 1;
    return (struct scale){fmax(range.low - margin, -DBL_MAX), fmin(range.high + margin, DBL_MAX)};
}

struct scale choose_scale(const struct style *style, struct range range, bool is_coloured) {
    if (style->has_range) range.low = style->low, range.high = style->high;
    if (!style->has_range && is_coloured && colour_map_of(style)->is_diverging) {
        range.high = fmax(range.high, -range.low);
        range.low = -range.high;
    }
    return scale_around(range);
}

// In halves, since the difference of two doubles may overflow.
double scale_fraction(struct scale scale, double value) {
    if (!isfinite(value)) return NAN;
    double fraction = (value / 2 - scale.low / 2) / (scale.high / 2 - scale.low / 2);
    return fraction > 0 ? fraction < 1 ? fraction : 1 : 0;
}

// The least of 1, 2 or 5 times a power of ten that is no less than `rough`.
static double round_step(double rough) {
    double power = pow(10, floor(log10(rough))), ratio = rough / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

// Ticks that differ only in late digits, as those of a conserved quantity do, count from a number written once.
static double choose_origin(struct scale scale, double step, char text[NUMBER_BYTES]) {
    *text = '\0';
    if (fmax(fabs(scale.low), fabs(scale.high)) < 1e4 * step) return 0;
    double coarse = pow(10, ceil(log10(10 * step))), origin = round(scale.low / coarse) * coarse;
    snprintf(text, NUMBER_BYTES, "%+.15g", origin);
    return origin;
}

static void draw_tick(struct canvas *canvas, struct box box, enum side side, double fraction, const char *text,
                      int manner) {
    if (side == BOTTOM_SIDE) {
        int x = box.left + (int)fmin(fraction * box.width, box.width - 1), bottom = box.top + box.height;
        if (manner & WITH_GRID) canvas_fill(canvas, (struct box){x, box.top, 1, box.height}, GRID_SHADE);
        canvas_fill(canvas, (struct box){x, bottom, 1, TICK_LENGTH + 1}, SHADES - 1);
        canvas_text(canvas, x, bottom + 15, CENTRED, SMALL_TEXT, text);
        return;
    }
    int y = box.top + (int)fmin((manner & DOWNWARDS ? fraction : 1 - fraction) * box.height, box.height - 1);
    int x = side == LEFT_SIDE ? box.left - 1 - TICK_LENGTH : box.left + box.width + 1;
    if (manner & WITH_GRID) canvas_fill(canvas, (struct box){box.left, y, box.width, 1}, GRID_SHADE);
    canvas_fill(canvas, (struct box){x, y, TICK_LENGTH, 1}, SHADES - 1);
    canvas_text(canvas, side == LEFT_SIDE ? x - 3 : x + TICK_LENGTH + 3, y, side == LEFT_SIDE ? FROM_RIGHT : FROM_LEFT,
                SMALL_TEXT, text);
}

void draw_axis(struct canvas *canvas, struct box box, enum side side, struct scale scale, int manner) {
    double room = side == BOTTOM_SIDE ? box.width / 64.0 : fmax(box.height / 44.0, 4.5);
    double step = round_step((scale.high / 2 - scale.low / 2) / fmax(room / 2, 1));
    if (manner & ONLY_WHOLE) step = fmax(step, 1);
    char origin_text[NUMBER_BYTES], text[NUMBER_BYTES];
    double origin = choose_origin(scale, step, origin_text), first = ceil((scale.low - origin) / step - 1e-6);
    for (int i = 0; i < MOST_TICKS && (first + i) * step <= scale.high - origin + 1e-6 * step; i++) {
        double value = (first + i) * step;
        snprintf(text, sizeof text, "%.6g", value + 0.0);
        draw_tick(canvas, box, side, scale_fraction(scale, origin + value), text, manner);
    }
    int bottom = box.top + box.height + 34;
    if (side == LEFT_SIDE) canvas_text(canvas, 6, bottom, FROM_LEFT, SMALL_TEXT, origin_text);
    if (side == RIGHT_SIDE) canvas_text(canvas, canvas->width - 6, bottom, FROM_RIGHT, SMALL_TEXT, origin_text);
    if (side == BOTTOM_SIDE) canvas_text(canvas, box.left + box.width, bottom, FROM_RIGHT, SMALL_TEXT, origin_text);
}
