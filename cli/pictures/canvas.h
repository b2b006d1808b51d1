// A picture with a palette, which both PNG and GIF can store as it is.
#pragma once
#include "pictures/colours.h"

// The palette starts with shades from white to black. After them come either a colour map, or shades of other inks.
// It leaves a few entries free, since a GIF needs one to mark the pixels that stay as they were.
constexpr int SHADES = 16;
constexpr int BLACK_INK = 0;
constexpr int CURVE_INKS = 9;
constexpr int MAP_LEVELS = 232;
constexpr int PALETTE_SIZE = SHADES + MAP_LEVELS + 1;

struct box {
    int left, top, width, height;
};

struct canvas {
    int width, height;
    uint8_t *pixels;
    struct colour palette[PALETTE_SIZE];
    struct lettering *lettering;
};

// With no map it has the inks 1 to CURVE_INKS. The caller calls canvas_free() even if this fails.
exit_status canvas_create(struct canvas *canvas, int width, int height, const struct colour_map *map);
void canvas_free(struct canvas *canvas);
uint8_t map_entry(double fraction); // From 0 to 1, or NaN.

// All of these leave out what falls outside the canvas.
void canvas_fill(struct canvas *canvas, struct box box, uint8_t entry);
void canvas_outline(struct canvas *canvas, struct box box); // Just outside it.
void canvas_ink(struct canvas *canvas, int x, int y, int ink, double coverage);
void canvas_line(struct canvas *canvas, double x0, double y0, double x1, double y1, int ink, double width);

/* lettering.c */

enum text_size { SMALL_TEXT = 12, LARGE_TEXT = 15 };
enum alignment { FROM_LEFT, CENTRED, FROM_RIGHT };

exit_status lettering_open(struct lettering **lettering);
void lettering_close(struct lettering *lettering);
// `y` is the middle of the digits. Returns the text's width.
int canvas_text(struct canvas *canvas, int x, int y, enum alignment alignment, enum text_size size, const char *text);
