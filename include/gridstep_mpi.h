/** gridstep over MPI. Link with -lgridstep_mpi -lgridstep. gridstep_ranks.h says how a spread simulation behaves.
 *
 * - All traffic is on duplicates of the caller's communicator, so it cannot meet the caller's own.
 * - One thread at a time uses a group. Below MPI_THREAD_SERIALIZED that must be the main thread, for runs too.
 * - A failure of MPI itself ends the job with MPI's message. Any other is a status, and leaves no rank waiting.
 * - Release groups and simulations before MPI_Finalize().
 */
#ifndef GRIDSTEP_MPI_H
#define GRIDSTEP_MPI_H

#include "gridstep_ranks.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The ranks of a communicator, with a device for each. */
typedef struct gstep_group gstep_group;

/** Collective. `device` is as for gstep_device_open(), but with no index the ranks of a machine take its GPUs in turn.
 */
GSTEP_API gstep_status gstep_group_create(MPI_Comm communicator, const char *device, gstep_group **out);
/** This rank's. Lives as long as the group. */
GSTEP_API gstep_device *gstep_group_device(const gstep_group *group);
/** Collective. If any rank's status is a failure, all get the status and the message of the first. */
GSTEP_API gstep_status gstep_group_agree(gstep_group *group, gstep_status status);
/** Collective. Its simulations may outlive it. */
GSTEP_API void gstep_group_release(gstep_group *group);

/* Simulations. These calls are collective, and all ranks give the same name, box, path and offset. */

/** The grid's shape comes from `options` or the tables, and fields start as zeros. `division` may be null.
 *
 * @retval GSTEP_ERROR_SOURCE  The program reads a changing field at a computed position on an axis that must be cut.
 */
GSTEP_API gstep_status gstep_group_simulate(gstep_group *group, gstep_program *program, const gstep_binding *tables,
                                            int table_count, const gstep_options *options,
                                            const gstep_division *division, gstep_simulation **out);

/** These move a box of a field, or with null all of it, to and from dense memory on rank 0. Others' `data` is not used.
 */
GSTEP_API gstep_status gstep_group_gather(gstep_group *group, gstep_simulation *simulation, const char *name,
                                          const gstep_box *box, void *data);
GSTEP_API gstep_status gstep_group_scatter(gstep_group *group, gstep_simulation *simulation, const char *name,
                                           const gstep_box *box, const void *data);

/** With MPI-IO, each rank reads or writes its own part of a file that holds the whole field in row-major order from the
 * byte `offset` on, as a .npy file does after its header. Saving creates the file if need be, and keeps its other
 * bytes.
 */
GSTEP_API gstep_status gstep_group_load(gstep_group *group, gstep_simulation *simulation, const char *name,
                                        const char *path, int64_t offset);
GSTEP_API gstep_status gstep_group_save(gstep_group *group, gstep_simulation *simulation, const char *name,
                                        const char *path, int64_t offset);

/* Messages, for those who divide a problem themselves. Either end may be on the host or on any device. */

/** Some elements of an array, or of host memory if `array` is null. */
typedef struct gstep_span {
    gstep_type type;
    void *host;
    gstep_array *array;
    size_t first, count;
} gstep_span;

/** Sends one span and receives another, which must not overlap it, at the same time. Either rank may be MPI_PROC_NULL,
 * and the sender MPI_ANY_SOURCE.
 *
 * @retval GSTEP_ERROR_ARGUMENT  The message has another type or length than `received`, or its sender failed. It is
 *                               taken all the same, and `received` is left as it was.
 */
GSTEP_API gstep_status gstep_group_exchange(gstep_group *group, gstep_span sent, int to, gstep_span received, int from,
                                            int tag);

static inline gstep_status gstep_group_send(gstep_group *group, gstep_span span, int to, int tag) {
    return gstep_group_exchange(group, span, to, span, MPI_PROC_NULL, tag);
}
static inline gstep_status gstep_group_receive(gstep_group *group, gstep_span span, int from, int tag) {
    return gstep_group_exchange(group, span, MPI_PROC_NULL, span, from, tag);
}

/** A span that is not within `side` has no type, so it is refused. */
static inline gstep_span gstep_span_of_side_(gstep_side_ side, size_t first, size_t count) {
    bool fits = first <= side.count && count <= side.count - first;
    gstep_span span = {fits ? side.type : GSTEP_REAL, side.host, side.array, first, count};
    return span;
}

/** Some elements, or all, of a host or device array of gridstep_typed.h. */
#define gstep_some(array, first, count) gstep_span_of_side_(GSTEP_PICK_(array, side)(array), first, count)
#define gstep_all(array) gstep_some(array, 0, (array).count)

#ifdef __cplusplus
}
#endif
#endif
