// How far from a cell a segment reads fields.
#pragma once
#include "ranks/division.h"

// `events` are those that it does besides its assignments. Adds to `*reduced_axes` those of reductions along axes.
struct margins segment_reach(struct arena *arena, const struct module *module, const struct segment *segment,
                             const event_list *events, int *reduced_axes);
void margins_include(struct margins *margins, const struct margins *other, int64_t times);
