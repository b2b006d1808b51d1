#include "pictures/canvas.h"

#include <math.h>
#include <stdlib.h>

exit_status canvas_create(struct canvas *canvas, int width, int height, const struct colour_map *map) {
    // After black, colours that people with colour blindness can tell apart (Okabe and Ito; Tol).
    static const uint32_t inks[1 + CURVE_INKS] = {0x000000, 0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                                  0xe69f00, 0x56b4e9, 0x332288, 0x999933, 0x882255};
    *canvas = (struct canvas){width, height, calloc((size_t)width, (size_t)height)};
    for (int entry = 0; entry < SHADES * COUNT_OF(inks); entry++)
        canvas->palette[entry] =
            mix_colours(colour_of(0xffffff), colour_of(inks[entry / SHADES]), entry % SHADES / (SHADES - 1.0));
    for (int level = 0; map && level <= MAP_LEVELS; level++)
        canvas->palette[SHADES + level] = map_colour(map, level < MAP_LEVELS ? level / (MAP_LEVELS - 1.0) : NAN);
    return canvas->pixels ? lettering_open(&canvas->lettering) : OUT_OF_MEMORY();
}

void canvas_free(struct canvas *canvas) {
    lettering_close(canvas->lettering);
    free(canvas->pixels);
}

uint8_t map_entry(double fraction) {
    return (uint8_t)(SHADES + (isnan(fraction) ? MAP_LEVELS : lround(fraction * (MAP_LEVELS - 1))));
}

static uint8_t *pixel_at(const struct canvas *canvas, int x, int y) {
    return x >= 0 && y >= 0 && x < canvas->width && y < canvas->height ? &canvas->pixels[y * canvas->width + x]
                                                                       : nullptr;
}

void canvas_fill(struct canvas *canvas, struct box box, uint8_t entry) {
    for (int y = box.top; y < box.top + box.height; y++)
        for (int x = box.left; x < box.left + box.width; x++)
            if (pixel_at(canvas, x, y)) *pixel_at(canvas, x, y) = entry;
}

void canvas_outline(struct canvas *canvas, struct box box) {
    for (int side = 0; side < 2; side++) {
        canvas_fill(canvas, (struct box){box.left - 1, box.top - 1 + side * (box.height + 1), box.width + 2, 1},
                    SHADES - 1);
        canvas_fill(canvas, (struct box){box.left - 1 + side * (box.width + 1), box.top, 1, box.height}, SHADES - 1);
    }
}

// The stronger of the two inks stays.
void canvas_ink(struct canvas *canvas, int x, int y, int ink, double coverage) {
    uint8_t *pixel = pixel_at(canvas, x, y);
    long shade = lround(fmin(coverage, 1) * (SHADES - 1));
    if (pixel && shade > 0 && shade >= *pixel % SHADES) *pixel = (uint8_t)(ink * SHADES + shade);
}

void canvas_line(struct canvas *canvas, double x0, double y0, double x1, double y1, int ink, double width) {
    double dx = x1 - x0, dy = y1 - y0, square = fmax(dx * dx + dy * dy, 1e-9);
    for (int y = (int)(fmin(y0, y1) - width); y <= (int)(fmax(y0, y1) + width); y++)
        for (int x = (int)(fmin(x0, x1) - width); x <= (int)(fmax(x0, x1) + width); x++) {
            double px = x + 0.5 - x0, py = y + 0.5 - y0, along = fmin(fmax((px * dx + py * dy) / square, 0), 1);
            canvas_ink(canvas, x, y, ink, 0.5 * width + 0.5 - hypot(px - along * dx, py - along * dy));
        }
}
