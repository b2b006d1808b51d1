// Numbers as files store them, and as a program's types.
#pragma once
#include "cli.h"

struct element {
    char kind; // 'b', 'i', 'u' or 'f'.
    int size;
};

struct element element_of(gstep_type type);
bool is_stored_as(struct element element, gstep_type type); // So that its bytes need no conversion.
long double element_read(struct element element, const void *bytes);
// False if the type cannot hold the value: floats may round, but nothing else may change.
bool element_write(gstep_type type, long double value, void *bytes);

void elements_swap_bytes(void *elements, int size, size_t count);
void elements_widen(struct element element, const void *from, double *to, size_t count);
// Returns how many came before the first that the type cannot hold.
size_t elements_convert(struct element element, const void *from, gstep_type type, void *to, size_t count);

constexpr int NUMBER_BYTES = 40;
constexpr int SHAPE_BYTES = 96;
// With the fewest digits that read back as the same value. Both return `text`.
char *element_text(gstep_type type, const void *bytes, char text[NUMBER_BYTES]);
char *shape_text(int rank, const int64_t *shape, char text[SHAPE_BYTES]);
size_t layout_count(const gstep_layout *layout);
size_t layout_bytes(const gstep_layout *layout);
