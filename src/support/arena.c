#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int SMALLEST_BLOCK = 16 << 10;
constexpr int LARGEST_BLOCK = 1 << 20;

struct arena_block {
    struct arena_block *previous;
    max_align_t data[];
};

static bool add_block(struct arena *arena, size_t at_least) {
    size_t bytes = arena->total < LARGEST_BLOCK ? arena->total + SMALLEST_BLOCK : LARGEST_BLOCK;
    if (bytes < at_least) bytes = at_least;
    struct arena_block *block = malloc(sizeof *block + bytes);
    if (!block) return false;
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->next = (char *)block->data;
    arena->left = bytes;
    arena->total += bytes;
    return true;
}

void *arena_allocate(struct arena *arena, size_t bytes) {
    if (bytes > SIZE_MAX / 2) arena->failed = true;
    if (arena->failed) return nullptr;
    bytes = bytes ? (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1) : alignof(max_align_t);
    if (bytes > arena->left && !add_block(arena, bytes)) {
        arena->failed = true;
        return nullptr;
    }
    void *memory = memset(arena->next, 0, bytes);
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

void arena_free(struct arena *arena) {
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct arena){};
}

gstep_status arena_status(const struct arena *arena) { return arena->failed ? OUT_OF_MEMORY() : GSTEP_OK; }

const char *arena_vformat(struct arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t bytes = (size_t)vsnprintf(nullptr, 0, format, again) + 1;
    va_end(again);
    char *string = arena_allocate(arena, bytes);
    if (!string) return "";
    vsnprintf(string, bytes, format, arguments);
    return string;
}

const char *arena_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

bool arena_reserve(struct arena *arena, void *items, int *capacity, int count, size_t item_bytes) {
    if (count < *capacity) return true;
    int larger = count ? 2 * count : 2;
    void *old, *grown = arena_allocate(arena, (size_t)larger * item_bytes);
    if (!grown) return false;
    memcpy(&old, items, sizeof old);
    if (count) memcpy(grown, old, (size_t)count * item_bytes);
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}
