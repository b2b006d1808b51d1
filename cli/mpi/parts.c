#include "mpi/orders.h"

#include <string.h>

constexpr int PIECE_ELEMENTS = 1 << 17;

static int64_t piece[PIECE_ELEMENTS];

size_t next_box(const gstep_box *around, int rank, size_t first, size_t most, gstep_box *box) {
    *box = *around;
    size_t pitch = 1;
    int axis = rank - 1;
    while (axis && first % (pitch * (size_t)around->shape[axis]) == 0 && pitch * (size_t)around->shape[axis] <= most)
        pitch *= (size_t)around->shape[axis--];
    size_t number = first / pitch,
           length = smaller(most / pitch, (size_t)around->shape[axis] - number % (size_t)around->shape[axis]);
    for (int outer = axis; outer >= 0; number /= (size_t)around->shape[outer--]) {
        box->start[outer] += (int64_t)(number % (size_t)around->shape[outer]);
        box->shape[outer] = outer == axis ? (int64_t)length : 1;
    }
    return length * pitch;
}

// Returns the number of cells.
static size_t find_part(const char *name, gstep_layout *whole, gstep_box *owned) {
    gstep_simulation_part(member.simulation, name, member.rank, whole, owned);
    gstep_layout part = *whole;
    memcpy(part.shape, owned->shape, sizeof part.shape);
    return layout_count(&part);
}

gstep_status fill_part(const char *name, int64_t element) {
    gstep_layout whole;
    gstep_box owned, box;
    size_t count = find_part(name, &whole, &owned), size = gstep_type_size(whole.type);
    for (size_t i = 0; i < PIECE_ELEMENTS; i++) memcpy((char *)piece + i * size, &element, size);
    gstep_status status = GSTEP_OK;
    for (size_t first = 0; first < count && !status;) {
        first += next_box(&owned, whole.rank, first, PIECE_ELEMENTS, &box);
        status = gstep_simulation_write(member.simulation, name, &box, piece);
    }
    return status;
}

gstep_status find_range(const char *name, struct range *range) {
    gstep_layout whole;
    gstep_box owned, box;
    struct range own = empty_range();
    gstep_status status = GSTEP_OK;
    for (size_t first = 0, count = find_part(name, &whole, &owned), length; first < count && !status; first += length) {
        length = next_box(&owned, whole.rank, first, PIECE_ELEMENTS, &box);
        status = gstep_simulation_read(member.simulation, name, &box, piece);
        range_extend(&own, &(struct result){.layout = {whole.type, 1, {(int64_t)length}}, .values = (char *)piece});
    }
    double ends[] = {own.low, -own.high};
    uint64_t counts[] = {own.nans, own.infinities};
    MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (range) range_include(range, &(struct range){ends[0], -ends[1], counts[0], counts[1]});
    return agree(status);
}
