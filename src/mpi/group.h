// The MPI library's parts. It uses the core only through the public headers.
#pragma once
#include "gridstep_mpi.h"
#include "support/error.h"
#include "support/integers.h"

constexpr int CHUNK_BYTES = 16 << 20; // Data moves in pieces, so that buffers are bounded and counts fit an int.
enum { OUTWARD, INWARD, DIRECTIONS };

struct gstep_group {
    gstep_transport transport;
    MPI_Comm own, messages; // The transport's, and one for the caller's tags.
    gstep_device *device;
    void *buffers[DIRECTIONS]; // Of a chunk each; made when first needed.
};

/* transport.c */

// Collective. The transport has a duplicate of the communicator. `device`, which may be null, holds the messages.
gstep_status transport_create(MPI_Comm communicator, const gstep_device *device, gstep_transport *out);
MPI_Comm transport_communicator(const gstep_transport *transport);

/* cuda_context.c */

bool is_cuda_aware(void);
void *cuda_context_of(const gstep_transport *transport,
                      const gstep_device *device); // Null unless MPI takes its memory.
void push_cuda_context(void *context);             // These do nothing with null.
void pop_cuda_context(void *context);

/* group.c */

gstep_status check_thread(void);
gstep_status reserve_buffer(gstep_group *group, int direction);

/* chunks.c */

// A box of a field, as boxes of at most CHUNK_BYTES.
struct chunks {
    gstep_box box;
    int rank, axis;      // Chunks are one cell thick before that axis, and whole after it.
    int64_t step, count; // Cells along it, and chunks in all.
    size_t element_bytes;
};

struct chunks chunks_of(const gstep_layout *whole, gstep_box box);
struct chunks runs_of(const gstep_layout *whole, gstep_box chunk); // Each is contiguous in the whole.
gstep_box chunk_at(const struct chunks *chunks, int64_t number);
int chunk_bytes(const struct chunks *chunks, gstep_box chunk);
// Where a chunk starts in the dense bytes of a box around it, and how it lies from there. The caller frees the type.
int64_t chunk_offset(const struct chunks *chunks, gstep_box chunk, gstep_box around);
MPI_Datatype chunk_type(const struct chunks *chunks, gstep_box chunk, gstep_box around);
gstep_box whole_box(const gstep_layout *whole);
