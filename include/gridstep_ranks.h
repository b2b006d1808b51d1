/** Simulations that are spread over several processes, or *ranks*. Nothing here knows how ranks talk: gridstep_mpi.h
 * supplies that for MPI, and most programs start there.
 *
 * A spread simulation is a gstep_simulation, with these differences:
 * - Creating, running and releasing it are *collective*: all ranks make the same calls in the same order, with the same
 *   program, shape, parameters, scalars and steps. A collective call that fails does so on every rank, with one status
 *   and message. After a failure in mid-run the simulation can only be released.
 * - Each rank holds a part of every field, which gstep_simulation_read() and gstep_simulation_write() reach. Only
 *   tables are bound to arrays, and every rank holds all of each.
 * - Scalars and records of numbers are on every rank. A recorded region is on rank 0.
 * - Cancelling on any rank ends the run on all, after the same step.
 */
#ifndef GRIDSTEP_RANKS_H
#define GRIDSTEP_RANKS_H

#include "gridstep.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How the grid is divided */

typedef enum gstep_overlap { GSTEP_OVERLAP_AUTO, GSTEP_OVERLAP_ON, GSTEP_OVERLAP_OFF } gstep_overlap;

/** All zeros leave the choices to gridstep. */
typedef struct gstep_division {
    int cuts[GSTEP_MAX_AXES]; ///< Ranks along each axis of the grid. They are numbered in row-major order.
    int halo_steps;           ///< Steps between exchanges.
    gstep_overlap overlap;    ///< Whether halos travel while the interior is computed.
} gstep_division;

/** What was chosen. All zeros if the simulation is not spread. */
GSTEP_API gstep_division gstep_simulation_division(const gstep_simulation *simulation);

/** Some cells of a field, by their indices in the whole. A list of fields has one more, leading axis. */
typedef struct gstep_box {
    int64_t start[GSTEP_MAX_RANK], shape[GSTEP_MAX_RANK];
} gstep_box;

/** Gives the layout of a whole field, and the cells of it that a rank owns, which may be none. */
GSTEP_API gstep_status gstep_simulation_part(const gstep_simulation *simulation, const char *name, int rank,
                                             gstep_layout *whole, gstep_box *owned);
/** These copy between dense host memory and a box of cells that this rank owns; null is all of them. They involve no
 * other rank. */
GSTEP_API gstep_status gstep_simulation_read(gstep_simulation *simulation, const char *name, const gstep_box *box,
                                             void *data);
GSTEP_API gstep_status gstep_simulation_write(gstep_simulation *simulation, const char *name, const gstep_box *box,
                                              const void *data);

/** This rank's work in all runs so far. */
typedef struct gstep_traffic {
    int64_t held_cells;                   ///< Its own and its halo.
    int64_t exchanges, messages, bytes;   ///< Of halos that it sent.
    double compute_seconds, copy_seconds; ///< In steps; in packing and unpacking halos.
    double message_seconds;               ///< In sending them and waiting for others'.
} gstep_traffic;

GSTEP_API gstep_traffic gstep_simulation_traffic(gstep_simulation *simulation);

/* For those who connect ranks by other means than gridstep_mpi.h */

typedef struct gstep_message {
    void *data;
    size_t bytes;
    int peer; ///< It may be this rank.
    bool is_sent;
} gstep_message;

/** Its functions are called on the thread that made the collective call, and return when they are done. One that
 * cannot do its job must end all ranks. */
typedef struct gstep_transport {
    void *context;
    int rank, count;
    int node;                 ///< Equal on the ranks of one machine, and only there.
    bool takes_device_memory; ///< The data of a message may be a CUDA pointer.
    /** Sends and receives all at once. There is at most one message to each peer, and one from it. */
    void (*trade)(void *context, const gstep_message *messages, int count);
    /** Replaces each value by the lowest that any rank has in its place. */
    void (*lowest)(void *context, int64_t *values, int count);
    /** Gives every rank the bytes of all, in their order. There are fewer than 2^31 from each. */
    void (*gather)(void *context, const void *own, size_t bytes, void *all);
    void (*broadcast)(void *context, void *data, size_t bytes, int root);
    void (*release)(void *context); ///< May be null.
} gstep_transport;

/** Collective. If any rank's status is a failure, all get the status and the message of the first. */
GSTEP_API gstep_status gstep_ranks_agree(const gstep_transport *transport, gstep_status status);
/** Sets this thread's message, and returns the status. */
GSTEP_API gstep_status gstep_fail(gstep_status status, const char *message);

/** Collective. As gstep_device_open(), but with no index in `id` the ranks of a machine take its GPUs in turn. */
GSTEP_API gstep_status gstep_ranks_open_device(const gstep_transport *transport, const char *id, gstep_device **out);

/** Collective. The simulation takes over the transport, and releases it even if this fails. The grid's shape comes from
 * `options` or the tables, and fields start as zeros. With no `threads`, ranks share the CPUs that they have in common.
 * `division` may be null.
 *
 * @retval GSTEP_ERROR_SOURCE  The program reads a changing field at a computed position on an axis that must be cut.
 */
GSTEP_API gstep_status gstep_ranks_create_simulation(const gstep_transport *transport, gstep_program *program,
                                                     gstep_device *device, const gstep_binding *tables, int table_count,
                                                     const gstep_options *options, const gstep_division *division,
                                                     gstep_simulation **out);

#ifdef __cplusplus
}
#endif
#endif
