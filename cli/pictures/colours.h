// Colour maps.
#pragma once
#include "cli.h"

struct colour {
    uint8_t red, green, blue;
};

constexpr int MAP_STOPS = 9;

struct colour_map {
    const char *name;
    bool is_diverging; // Its middle stands for zero.
    uint32_t stops[MAP_STOPS], nonfinite;
};

exit_status find_colour_map(const char *name, const struct colour_map **map);
const struct colour_map *colour_map_of(const struct style *style);
struct colour colour_of(uint32_t hex);
struct colour mix_colours(struct colour a, struct colour b, double share_of_b);
struct colour map_colour(const struct colour_map *map, double fraction);
