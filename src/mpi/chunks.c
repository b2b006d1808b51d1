// Boxes of a field in pieces of bounded size, and the MPI types that put those in their places.
#include "mpi/group.h"

gstep_box whole_box(const gstep_layout *whole) {
    gstep_box box = {};
    for (int axis = 0; axis < whole->rank; axis++) box.shape[axis] = whole->shape[axis];
    return box;
}

struct chunks chunks_of(const gstep_layout *whole, gstep_box box) {
    struct chunks chunks = {box, whole->rank, whole->rank - 1, .element_bytes = gstep_type_size(whole->type)};
    for (int axis = 0; axis < whole->rank; axis++)
        if (box.shape[axis] <= 0) return chunks;
    chunks.step = CHUNK_BYTES / (int64_t)chunks.element_bytes;
    while (chunks.axis && box.shape[chunks.axis] <= chunks.step) chunks.step /= box.shape[chunks.axis--];
    chunks.count = ceil_div(box.shape[chunks.axis], chunks.step);
    for (int axis = 0; axis < chunks.axis; axis++) chunks.count *= box.shape[axis];
    return chunks;
}

struct chunks runs_of(const gstep_layout *whole, gstep_box chunk) {
    struct chunks runs = {chunk, whole->rank, whole->rank - 1, .count = 1, gstep_type_size(whole->type)};
    while (runs.axis && chunk.shape[runs.axis] == whole->shape[runs.axis]) runs.axis--;
    runs.step = chunk.shape[runs.axis];
    for (int axis = 0; axis < runs.axis; axis++) runs.count *= chunk.shape[axis];
    return runs;
}

gstep_box chunk_at(const struct chunks *chunks, int64_t number) {
    gstep_box chunk = chunks->box;
    for (int axis = chunks->axis; axis >= 0; axis--) {
        int64_t step = axis == chunks->axis ? chunks->step : 1, count = ceil_div(chunk.shape[axis], step);
        int64_t first = number % count * step;
        chunk.start[axis] += first, chunk.shape[axis] = min_i64(step, chunk.shape[axis] - first);
        number /= count;
    }
    return chunk;
}

int chunk_bytes(const struct chunks *chunks, gstep_box chunk) {
    int64_t bytes = (int64_t)chunks->element_bytes;
    for (int axis = 0; axis < chunks->rank; axis++) bytes *= chunk.shape[axis];
    return (int)bytes;
}

int64_t chunk_offset(const struct chunks *chunks, gstep_box chunk, gstep_box around) {
    int64_t cells = 0;
    for (int axis = 0; axis < chunks->rank; axis++)
        cells = cells * around.shape[axis] + chunk.start[axis] - around.start[axis];
    return cells * (int64_t)chunks->element_bytes;
}

// A subarray type would limit every axis of the whole to an int.
MPI_Datatype chunk_type(const struct chunks *chunks, gstep_box chunk, gstep_box around) {
    int64_t pitch = (int64_t)chunks->element_bytes;
    MPI_Datatype type;
    MPI_Type_contiguous((int)(chunk.shape[chunks->rank - 1] * pitch), MPI_BYTE, &type);
    for (int axis = chunks->rank - 2; axis >= 0; axis--) {
        MPI_Datatype inner = type;
        pitch *= around.shape[axis + 1];
        MPI_Type_create_hvector((int)chunk.shape[axis], 1, (MPI_Aint)pitch, inner, &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    return type;
}
