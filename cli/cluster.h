// In gridstep-mpi, rank 0 runs the command as ever, and reaches the other ranks through these functions.
#pragma once
#include "cli.h"

struct draft;
struct range;
struct source;
struct state;

struct cluster {
    exit_status (*open_device)(const char *name, gstep_device **device);
    // Takes the grid's shape from a field's data, or checks the data against it.
    exit_status (*note_shape)(struct state *state, const gstep_symbol *field, const gstep_layout *layout);
    exit_status (*create)(struct state *state, const gstep_binding *tables, int count);
    exit_status (*run)(int64_t steps, gstep_report *report);
    void (*close)(void); // Comes before the simulation is released.

    // A field's elements are counted as in the whole array.
    gstep_layout (*layout)(const gstep_symbol *field);
    exit_status (*read)(const gstep_symbol *field, size_t first, size_t count, void *to);
    exit_status (*fill)(const gstep_symbol *field, const void *element);
    exit_status (*load)(const gstep_symbol *field, struct source *source);
    exit_status (*save)(const gstep_symbol *field, const struct draft *draft, int64_t offset); // After its header.
    exit_status (*extend_range)(const gstep_symbol *field, struct range *range);

    void (*print_division)(bool as_json);
};

extern const struct cluster *cluster; // Null in gridstep itself.

static inline bool is_spread(const gstep_symbol *symbol) { return cluster && symbol->kind == GSTEP_FIELD; }
