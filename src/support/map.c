#include "support/map.h"

struct map_entry {
    const void *key;
    union {
        int number;
        const void *pointer;
    };
};

// The key's entry, or the empty one where it would go.
static struct map_entry *probe(const struct map *map, const void *key) {
    size_t mask = (size_t)map->capacity - 1, at = (uint64_t)(uintptr_t)key * 0x9E3779B97F4A7C15U >> 32 & mask;
    while (map->entries[at].key && map->entries[at].key != key) at = (at + 1) & mask;
    return &map->entries[at];
}

static const struct map_entry *find(const struct map *map, const void *key) {
    const struct map_entry *entry = map->count ? probe(map, key) : nullptr;
    return entry && entry->key ? entry : nullptr;
}

static void put(struct arena *arena, struct map *map, struct map_entry entry) {
    if (2 * map->count >= map->capacity) {
        struct map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
        grown.entries = NEW(arena, struct map_entry, grown.capacity);
        if (!grown.entries) return;
        for (int i = 0; i < map->capacity; i++)
            if (map->entries[i].key) *probe(&grown, map->entries[i].key) = map->entries[i];
        *map = grown;
    }
    struct map_entry *place = probe(map, entry.key);
    map->count += !place->key;
    *place = entry;
}

bool map_has(const struct map *map, const void *key) { return find(map, key); }

void map_set_number(struct arena *arena, struct map *map, const void *key, int number) {
    put(arena, map, (struct map_entry){.key = key, .number = number});
}

int map_number(const struct map *map, const void *key, int absent) {
    const struct map_entry *entry = find(map, key);
    return entry ? entry->number : absent;
}

void map_set_pointer(struct arena *arena, struct map *map, const void *key, const void *pointer) {
    put(arena, map, (struct map_entry){.key = key, .pointer = pointer});
}

const void *map_pointer(const struct map *map, const void *key) {
    const struct map_entry *entry = find(map, key);
    return entry ? entry->pointer : nullptr;
}
