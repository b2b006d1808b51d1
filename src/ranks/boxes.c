// Copies boxes of cells between arrays of different shapes.
#include "ranks/spread.h"

#include "kernels/templates.h"
#include "support/integers.h"

#include <string.h>

constexpr int RELAY_BYTES = 32 << 20;

gstep_status create_bytes(gstep_device *device, size_t bytes, gstep_array **out) {
    TRY(gstep_array_create(device, &(gstep_layout){GSTEP_U8, 1, {(int64_t)bytes}}, out));
    return gstep_array_native(*out, nullptr, &(void *){nullptr});
}

gstep_status copier_create(struct spread *s) {
    if (is_on_host(s)) return GSTEP_OK;
    TRY(gstep_queue_create(s->whole->device, &s->queue));
    return gstep_kernel_create(s->whole->device, &(gstep_source){template_copy_box, "copy_box"}, &s->copier);
}

gstep_status finish_copies(struct spread *s) { return s->queue ? gstep_queue_finish(s->queue) : GSTEP_OK; }

// In elements.
struct pitches {
    int64_t first, plane, row;
};

static struct pitches pitches_of(struct holding holding, struct box cells, size_t size) {
    struct pitches pitches = {0, holding.box.count[AXIS_Y] * holding.box.count[AXIS_X], holding.box.count[AXIS_X]};
    for (int axis = 0; axis < AXES; axis++)
        pitches.first = pitches.first * holding.box.count[axis] + cells.first[axis] - holding.box.first[axis];
    pitches.first += (int64_t)(holding.offset / size);
    return pitches;
}

static char *host_address(struct holding holding) {
    return holding.array ? holding.array->storage.memory : holding.host;
}

static void copy_rows(char *to, struct pitches t, const char *from, struct pitches f, struct box cells, size_t size) {
    for (int64_t z = 0; z < cells.count[AXIS_Z]; z++)
        for (int64_t y = 0; y < cells.count[AXIS_Y]; y++)
            memcpy(to + (size_t)(t.first + z * t.plane + y * t.row) * size,
                   from + (size_t)(f.first + z * f.plane + y * f.row) * size, (size_t)cells.count[AXIS_X] * size);
}

gstep_status copy_cells(struct spread *s, struct holding to, struct holding from, struct box cells, size_t size) {
    if (!box_cells(cells)) return GSTEP_OK;
    struct pitches t = pitches_of(to, cells, size), f = pitches_of(from, cells, size);
    if (is_on_host(s) || !to.array) {
        copy_rows(host_address(to), t, host_address(from), f, cells, size);
        return GSTEP_OK;
    }
    gstep_value values[] = {gstep_array_value(to.array),
                            gstep_integer_value(t.first),
                            gstep_integer_value(t.plane),
                            gstep_integer_value(t.row),
                            gstep_array_value(from.array),
                            gstep_integer_value(f.first),
                            gstep_integer_value(f.plane),
                            gstep_integer_value(f.row),
                            gstep_integer_value(box_cells(cells)),
                            gstep_integer_value(cells.count[AXIS_Y]),
                            gstep_integer_value(cells.count[AXIS_X]),
                            gstep_integer_value((int64_t)size)};
    return gstep_kernel_run(s->copier, box_cells(cells), values, COUNT_OF(values), s->queue);
}

/* To and from the host */

struct transfer {
    struct spread *s;
    struct holding holding;
    size_t size;
    bool is_write;
};

// On a GPU the cells pass through a dense array.
static gstep_status relay(const struct transfer *t, struct box cells, char *host, gstep_array *dense) {
    struct holding other = {dense, 0, cells, host};
    size_t bytes = (size_t)box_cells(cells) * t->size;
    if (dense && t->is_write) TRY(gstep_array_write(dense, 0, bytes, host));
    TRY(copy_cells(t->s, t->is_write ? t->holding : other, t->is_write ? other : t->holding, cells, t->size));
    TRY(finish_copies(t->s));
    return dense && !t->is_write ? gstep_array_read(dense, 0, bytes, host) : GSTEP_OK;
}

static gstep_status transfer_cells(const struct transfer *t, struct box cells, char *host) {
    if (is_on_host(t->s)) return relay(t, cells, host, nullptr);
    size_t bytes = (size_t)box_cells(cells) * t->size;
    if (bytes > RELAY_BYTES) {
        int axis = cells.count[AXIS_Z] > 1 ? AXIS_Z : cells.count[AXIS_Y] > 1 ? AXIS_Y : AXIS_X;
        struct box front = cells, back = cells;
        front.count[axis] /= 2, back.first[axis] += front.count[axis], back.count[axis] -= front.count[axis];
        TRY(transfer_cells(t, front, host));
        return transfer_cells(t, back, host + (size_t)box_cells(front) * t->size);
    }
    gstep_array *dense;
    TRY(gstep_array_create(t->s->whole->device, &(gstep_layout){GSTEP_U8, 1, {(int64_t)bytes}}, &dense));
    gstep_status status = relay(t, cells, host, dense);
    gstep_array_release(dense);
    return status;
}

gstep_status read_cells(struct spread *s, struct holding from, struct box cells, size_t size, char *host) {
    return transfer_cells(&(struct transfer){s, from, size, false}, cells, host);
}

gstep_status write_cells(struct spread *s, struct holding to, struct box cells, size_t size, char *host) {
    return transfer_cells(&(struct transfer){s, to, size, true}, cells, host);
}
