// A program cut into *pieces*, which a rank runs on its own. Each is a module of one segment.
//
// A segment with no joint values is one piece, which may run many times in a row. Otherwise its first pieces only find
// what each rank knows of those, a level at a time; one piece then writes the fields, and a last one may finish the
// scalars. So the fields stay as the segment found them for as long as any piece reads them.
#pragma once
#include "plan/plan.h"
#include "ranks/local.h"

struct piece {
    int number;
    struct module module;
    LIST(const struct joint *) joints; // Whose partial values it finds. Those along axes are its first records.
    LIST(int) records;                 // For each of its records, the program's; -1 for a partial value.
    bool repeats;                      // It is all of a loop, so it may run several times in a row.
    bool has_until;
    bool suits_host; // It works on scalars alone, in ways that give the same bits everywhere.
};

// One way to run a segment.
struct course {
    LIST(struct piece *) pieces;
    const struct piece *writer; // Of the fields. Null if the segment does nothing.
    struct margins reach;
    bool has_joints;
};

// Records and `until`s that have joint values are left out of the quiet course.
struct segment_courses {
    struct course quiet, due;
    event_list rare;
};

struct pieces {
    struct local local;
    struct plan events;               // Holds records of one cell in the form of regions.
    struct segment_courses *segments; // By number - 1.
    const struct slice **regions;     // By record; null for one that every rank can work out.
    LIST(struct piece *) all;
};

// The caller calls pieces_free() even if this fails.
gstep_status pieces_create(struct pieces *pieces, const struct module *global, const struct division *division);
void pieces_free(struct pieces *pieces);

static inline bool piece_uses(const struct piece *piece, int variable) {
    return piece->module.variables.at[variable].symbol >= 0;
}
static inline bool piece_writes(const struct piece *piece, int variable) {
    return module_writes(&piece->module, piece->module.step, variable);
}
