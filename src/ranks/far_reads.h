// Fields that each cell reads at a position of its own choosing, which may lie anywhere along some axes.
#pragma once
#include "lang/module.h"

int far_axes(const struct variable *variable); // As bits.

// If a field stays as it is while it is read so, every rank can keep a copy of all of it, as of a table.
struct far_reads {
    int changing[AXES]; // Where the text first so reads a field that cannot be copied; 0 if nowhere.
    int copied_axes;    // Those along which other fields are, as bits.
};

struct far_reads find_far_reads(struct arena *arena, const struct module *module);
