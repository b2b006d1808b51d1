// Rank 0 broadcasts an order, and then every rank carries it out. So only rank 0 decides anything, or says anything.
#pragma once
#include "cluster.h"
#include "files/result.h"
#include "gridstep_mpi.h"

#include <limits.h>

enum order_kind { OPEN_DEVICE, CREATE, RUN, GATHER, SCATTER, FILL, LOAD, SAVE, FIND_RANGE, CLOSE, QUIT };

struct order {
    enum order_kind kind;
    int field;      // Its place among the symbols.
    int64_t number; // Steps, an offset, an element, or the exit status.
    gstep_box box;
    char text[PATH_MAX]; // A path or a device.
};

// What each rank has. Rank 0 borrows the program, the tables and the simulation from its run.
struct member {
    int rank, count;
    gstep_group *group;
    gstep_program *program;
    const char *program_path, *source;
    gstep_options settings;
    gstep_division division;
    gstep_simulation *simulation;
    bool is_resumed, has_run;
};

extern struct member member;

/* orders.c */

// `data` is rank 0's for that kind of order: cells, a report, a range, or the tables.
gstep_status give_order(struct order order, void *data);
exit_status follow_orders(void); // Until the one to quit.
static inline gstep_status agree(gstep_status status) { return gstep_group_agree(member.group, status); }
static inline gstep_status need(const void *memory) {
    return memory ? GSTEP_OK : gstep_fail(GSTEP_ERROR_MEMORY, "out of memory");
}
static inline void broadcast(void *data, size_t bytes) { MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD); }

/* mirror.c: the other ranks' copies of what rank 0 has set up */

struct tables {
    const gstep_binding *at;
    int count;
};

gstep_status mirror_simulation(const char *program_path, const struct tables *given); // Null on the other ranks.
gstep_status mirror_state(void); // Tables, numbers and the step, before the first run.

/* parts.c: what each rank does with its own part of a field */

// The largest box of at most `most` cells that follow each other in `around` from its cell `first` on, and their
// number.
size_t next_box(const gstep_box *around, int rank, size_t first, size_t most, gstep_box *box);
gstep_status fill_part(const char *name, int64_t element);
gstep_status find_range(const char *name, struct range *range);

/* leader.c */

extern const struct cluster mpi_cluster;
