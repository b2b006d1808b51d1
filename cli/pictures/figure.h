// Results as pictures: a plane in colours beside its scale, or curves in a frame.
#pragma once
#include "files/target.h"
#include "pictures/canvas.h"

exit_status figure_check(const struct target *target);
// All frames of one target have the same size and palette. The caller frees the canvas even if this fails.
exit_status figure_draw(struct target *target, struct canvas *canvas);

/* scale.c */

// The values at the two ends of an axis or a colour bar.
struct scale {
    double low, high;
};

struct scale scale_around(struct range range); // Never empty.
// The user's, or else the range's; centred on zero if it is for a diverging map.
struct scale choose_scale(const struct style *style, struct range range, bool is_coloured);
double scale_fraction(struct scale scale, double value); // Kept within 0 to 1; NaN if the value is not finite.

enum side { LEFT_SIDE, RIGHT_SIDE, BOTTOM_SIDE };
constexpr int ONLY_WHOLE = 1;
constexpr int DOWNWARDS = 2;
constexpr int WITH_GRID = 4;
// Ticks and their numbers along a side of a box.
void draw_axis(struct canvas *canvas, struct box box, enum side side, struct scale scale, int manner);

/* plane.c */

// Brings the last two axes to `height` by `width` values. Where cells merge it takes their mean, which is NaN if
// any is not finite. The caller frees `*values`.
exit_status resample(const struct result *result, int height, int width, double **values);
exit_status draw_plane(const struct target *target, struct canvas *canvas, struct box *box);

/* curves.c */

int64_t count_curves(const struct result *result); // 0 if it cannot be drawn as curves.
exit_status draw_curves(const struct target *target, struct canvas *canvas, struct box *box);

constexpr int LEFT_MARGIN = 76;
constexpr int TOP_MARGIN = 40;
constexpr int BOTTOM_MARGIN = 48;
