// A hash map from pointers to a number or a pointer, in an arena. A zeroed map is empty.
#pragma once
#include "support/arena.h"

struct map {
    struct map_entry *entries;
    int count, capacity;
};

bool map_has(const struct map *map, const void *key);

void map_set_number(struct arena *arena, struct map *map, const void *key, int number);
int map_number(const struct map *map, const void *key, int absent);

void map_set_pointer(struct arena *arena, struct map *map, const void *key, const void *pointer);
const void *map_pointer(const struct map *map, const void *key); // Null if absent.
