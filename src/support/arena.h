// Memory that is freed all at once, and lists that grow in it.
//
// An arena remembers its first failed allocation. Lists, maps and texts then stop growing but stay valid, so one
// check at the end of a job covers them all.
#pragma once
#include "support/error.h"

#include <stdarg.h>

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left, total;
    bool failed;
};

void *arena_allocate(struct arena *arena, size_t bytes); // Zeroed; null on failure.
void arena_free(struct arena *arena);
gstep_status arena_status(const struct arena *arena);

// These give "" on failure.
const char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *arena_vformat(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#define NEW(arena, type, count) ((type *)arena_allocate(arena, sizeof(type) * (size_t)(count)))

#define LIST(type)                                                                                                     \
    struct {                                                                                                           \
        type *at;                                                                                                      \
        int count, capacity;                                                                                           \
    }

// `items` is the address of a list's pointer.
bool arena_reserve(struct arena *arena, void *items, int *capacity, int count, size_t item_bytes);

// Appends a value, which must not read the list itself. True if there was memory for it.
#define PUSH(arena, list, ...)                                                                                         \
    (arena_reserve(arena, &(list).at, &(list).capacity, (list).count, sizeof(typeof(*(list).at))) &&                   \
     ((list).at[(list).count++] = (__VA_ARGS__), true))

// The list must not grow inside these loops.
#define EACH(item, list) for (typeof(*(list).at) *item = (list).at; item && item != (list).at + (list).count; item++)
#define EACH_REVERSED(item, list)                                                                                      \
    for (typeof(*(list).at) *item = (list).count ? (list).at + (list).count - 1 : nullptr; item;                       \
         item = item == (list).at ? nullptr : item - 1)
