// One rank's share of a simulation. The gstep_simulation around it keeps the global module, sizes and records.
//
// A rank that fails goes on sending and receiving, without computing, until the ranks next compare notes. So what
// decides whether they talk must follow from what all of them know.
#pragma once
#include "ranks/pieces.h"
#include "runtime/simulation.h"

// A box of the grid with its own arrays, on which pieces run: a rank's part, or a strip along one side of that.
struct block {
    struct box box, owned; // A strip owns nothing.
    int64_t *extents;
    word *parameters, *scalars;
    gstep_array **arrays;           // By variable. Those of fields hold bytes.
    gstep_simulation **simulations; // By piece; null for one that does not run here.
    struct spares spares;
};

// All that goes to one rank in an exchange, or comes from it.
struct link {
    int peer;
    parcel_list parcels;
    int64_t cells;
};

struct mail {
    LIST(struct link) links;
    gstep_array *array; // Holds the messages, one after another,
    void *pinned;       // and this a copy, if the transport cannot reach that.
};

struct halos {
    struct mail out, in;
    gstep_message *messages;
    bool *is_stale;       // By variable: written since the last exchange.
    struct margins spent; // How far in from the halo's edge some field is wrong.
    bool is_overwritten;  // By the caller, of which other ranks know nothing yet.
    struct block strips[AXES][SIDES];
};

// What the exchanges are timed for: the course that runs most.
struct pace {
    int halo_steps;
    bool overlaps;
    struct shape shape;
};

// The cells of a recorded region along one axis.
struct span {
    int64_t start, stride, count;
};

struct recording {
    struct span spans[AXES];
    struct history rows; // This rank's cells, since the run began.
};

struct spread {
    gstep_simulation *whole;
    struct arena *arena;
    gstep_transport transport;
    struct division division;
    struct pieces pieces;
    const struct course *busiest;
    int64_t busiest_stretch; // How often it can run in a row.
    struct pace pace;

    struct block part;
    struct halos halos;
    gstep_kernel *copier; // These two are null unless the device is a GPU.
    gstep_queue *queue;
    struct recording *recordings;
    char *own_joints, *all_joints, *table; // For combining.

    gstep_status status; // This rank's first failure in the run, whose message is kept here.
    char message[2048];
    bool is_broken;
    int64_t passes_between_notes;
    gstep_traffic traffic;
};

static inline const struct module *local_module(const struct spread *s) { return &s->pieces.local.module; }
static inline bool is_field(const struct spread *s, int variable) {
    return local_module(s)->variables.at[variable].kind == GSTEP_FIELD;
}
static inline size_t variable_size(const struct spread *s, int variable) {
    return gstep_type_size(local_module(s)->variables.at[variable].type);
}

/* agreement.c */

// Does the work unless this rank has failed, and keeps any failure for later.
#define ATTEMPT(s, call) ((s)->status ? (void)0 : keep_status(s, call))
void keep_status(struct spread *s, gstep_status status);
gstep_status agree_on_status(struct spread *s);
// Agrees on the status, and then fails unless all ranks have the same hash.
gstep_status agree_on_hash(const gstep_transport *transport, gstep_status status, uint64_t hash, const char *what);

/* neighbours.c */

struct neighbours {
    int earlier_on_node, sharing_cpus; // The second counts this rank too.
};

gstep_status find_neighbours(const gstep_transport *transport, struct neighbours *out); // Collective.

/* pace.c */

void find_busiest(struct spread *s);
struct margins halo_for(const struct spread *s, int halo_steps);
gstep_status choose_pace(struct spread *s, const gstep_division *wanted);

/* block.c */

void place_block(const struct spread *s, struct block *block); // Fills in its extents from its boxes.
// With `only`, just that piece can run on it, and tables are the part's.
gstep_status block_create(struct spread *s, struct block *block, const struct piece *only);
// `done` is how many passes of its loop came before.
gstep_status block_run(struct block *block, const struct piece *piece, int64_t done, int64_t passes,
                       gstep_report *report);
void block_free(const struct spread *s, struct block *block);

/* boxes.c */

// Where an array, or else host memory, holds a box of cells.
struct holding {
    gstep_array *array;
    size_t offset; // In bytes.
    struct box box;
    char *host;
};

static inline struct holding holding_of(const struct block *block, int variable) {
    return (struct holding){block->arrays[variable], 0, block->box};
}
static inline bool is_on_host(const struct spread *s) { return s->whole->device->target.family == FAMILY_CPU; }

gstep_status create_bytes(gstep_device *device, size_t bytes, gstep_array **out); // Zeros, always in its storage.
gstep_status copier_create(struct spread *s);
// Both hold the cells. Copies between arrays on a GPU are only queued, until finish_copies().
gstep_status copy_cells(struct spread *s, struct holding to, struct holding from, struct box cells, size_t size);
gstep_status finish_copies(struct spread *s);
// The host's memory holds just those cells.
gstep_status read_cells(struct spread *s, struct holding from, struct box cells, size_t size, char *host);
gstep_status write_cells(struct spread *s, struct holding to, struct box cells, size_t size, char *host);

/* copies.c */

gstep_status copies_create(struct spread *s);
gstep_status copies_refresh(struct spread *s); // Collective.

/* halos.c */

gstep_status halos_create(struct spread *s);
void halos_discard(struct spread *s);
int64_t halos_room(const struct spread *s, const struct margins *reach); // How many passes they still serve.
void halos_spend(struct spread *s, const struct course *course, int64_t passes);
// An exchange is these three. With `ahead`, what that piece writes is taken from the strips on which it has just run.
void halos_pack(struct spread *s, const struct piece *ahead);
void halos_trade(struct spread *s); // It leaves the part alone.
void halos_unpack(struct spread *s);
void halos_exchange(struct spread *s);
void halos_free(struct spread *s);

/* overlap.c */

gstep_status strips_create(struct spread *s);
// Runs the busiest course, and ends with fresh halos.
void run_overlapped(struct spread *s, int64_t done, int64_t passes, gstep_report *report);

/* joints.c */

gstep_status joints_create(struct spread *s);
gstep_status joints_combine(struct spread *s, const struct piece *piece); // Collective.

/* recordings.c */

gstep_status recordings_prepare(struct spread *s, struct evaluator *evaluator);
void share_recordings(const struct spread *s, struct block *block); // Sets its parameters.
gstep_status recordings_take(struct spread *s, const struct piece *piece);
gstep_status recordings_gather(struct spread *s); // Collective.

/* stepping.c */

gstep_status spread_run(gstep_simulation *simulation, int64_t steps, gstep_report *report);
