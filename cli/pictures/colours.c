#include "pictures/colours.h"

#include <math.h>
#include <strings.h>

// Evenly spaced colours of viridis and magma (van der Walt and Smith), and of cool-warm (Moreland). The greys are
// evenly spaced in lightness.
static const struct colour_map maps[] = {
    {"viridis",
     false,
     {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725},
     0xff2020},
    {"magma",
     false,
     {0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf},
     0x00e0ff},
    {"coolwarm",
     true,
     {0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb9d0f9, 0xdddddd, 0xf5c4ac, 0xf4987a, 0xdd5f4b, 0xb40426},
     0x00c000},
    {"grey",
     false,
     {0x000000, 0x212121, 0x3b3b3b, 0x585858, 0x777777, 0x979797, 0xb9b9b9, 0xdbdbdb, 0xffffff},
     0xff2020},
};

exit_status find_colour_map(const char *name, const struct colour_map **map) {
    struct guess guess = {.typed = name};
    for (*map = maps; *map < maps + COUNT_OF(maps); ++*map) {
        if (!strcasecmp((*map)->name, strcasecmp(name, "gray") ? name : "grey")) return EXIT_OK;
        guess_offer(&guess, (*map)->name);
    }
    return REFUSE("there is no colour map `%s`; %s", name, guess_advice(&guess, "choose from"));
}

const struct colour_map *colour_map_of(const struct style *style) { return style->colours ? style->colours : maps; }

struct colour colour_of(uint32_t hex) {
    return (struct colour){(uint8_t)(hex >> 16), (uint8_t)(hex >> 8), (uint8_t)hex};
}

static uint8_t mix(uint8_t a, uint8_t b, double share) { return (uint8_t)lround(a + (b - a) * share); }

struct colour mix_colours(struct colour a, struct colour b, double share_of_b) {
    return (struct colour){mix(a.red, b.red, share_of_b), mix(a.green, b.green, share_of_b),
                           mix(a.blue, b.blue, share_of_b)};
}

struct colour map_colour(const struct colour_map *map, double fraction) {
    if (isnan(fraction)) return colour_of(map->nonfinite);
    double place = fraction * (MAP_STOPS - 1);
    int stop = (int)fmin(place, MAP_STOPS - 2);
    return mix_colours(colour_of(map->stops[stop]), colour_of(map->stops[stop + 1]), place - stop);
}
