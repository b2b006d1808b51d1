// Every rank gets all partial values and folds them in the order of the ranks, so all find the same bits.
#include "ranks/spread.h"

#include "support/integers.h"

#include <string.h>

enum { WORDS_PER_JOINT = 2, MOST_PARTIAL_BYTES = 1 << 30 }; // A value, and whether it counts.

// The cells of a reduction along axes that some cells of the grid lead to.
static struct box projected(const struct joint *joint, struct box box) {
    for (int axis = 0; axis < AXES; axis++)
        if (joint->node->reduced >> axis & 1) box.first[axis] = 0, box.count[axis] = 1;
    return box;
}

static struct box table_box(const struct spread *s, const struct joint *joint) {
    return projected(joint, whole_grid_box(&s->division));
}

static size_t bytes_of(const struct joint *joint, struct box box) {
    return (size_t)box_cells(box) * gstep_type_size(joint->node->type);
}

// No rank has a larger part than the first.
static size_t partial_bytes(const struct spread *s, const struct joint *joint) {
    return bytes_of(joint, projected(joint, owned_box(&s->division, 0)));
}

// The first word tells whether the rank has failed.
static size_t note_bytes(const struct piece *piece) {
    return sizeof(word) * (size_t)(1 + WORDS_PER_JOINT * piece->joints.count);
}

gstep_status joints_create(struct spread *s) {
    int64_t own_bytes = 0, table_bytes = 0;
    EACH(piece, s->pieces.all) {
        own_bytes = max_i64(own_bytes, (int64_t)note_bytes(*piece));
        EACH(item, (*piece)->joints) {
            const struct joint *joint = *item;
            if (!is_cellwise(joint->node) || s->part.arrays[joint->holder]) continue;
            own_bytes = max_i64(own_bytes, (int64_t)partial_bytes(s, joint));
            table_bytes = max_i64(table_bytes, (int64_t)bytes_of(joint, table_box(s, joint)));
            TRY(create_bytes(s->whole->device, bytes_of(joint, table_box(s, joint)), &s->part.arrays[joint->holder]));
        }
    }
    if (own_bytes > MOST_PARTIAL_BYTES)
        return FAIL(GSTEP_ERROR_ARGUMENT, "a reduction along a cut axis leaves over 1 GiB on a rank; cut other axes");
    s->own_joints = NEW(s->arena, char, own_bytes);
    s->all_joints = NEW(s->arena, char, own_bytes * s->transport.count);
    s->table = NEW(s->arena, char, table_bytes);
    return arena_status(s->arena);
}

static word fold_in(const struct node *reduction, word total, word partial) {
    return evaluate_operation(
        &(struct node){.op = (enum op)reduction->index, .type = reduction->type, .args = {reduction, reduction}},
        (word[]){total, partial});
}

static void fold_into_table(struct spread *s, const struct joint *joint, struct box cells, const char *partials) {
    const struct node *node = joint->node;
    struct box table = table_box(s, joint);
    int64_t next = 0;
    for (int64_t z = cells.first[AXIS_Z]; z < box_end(cells, AXIS_Z); z++) {
        for (int64_t y = cells.first[AXIS_Y]; y < box_end(cells, AXIS_Y); y++) {
            int64_t place = (z * table.count[AXIS_Y] + y) * table.count[AXIS_X] + cells.first[AXIS_X];
            for (int64_t x = 0; x < cells.count[AXIS_X]; x++, place++)
                word_store(
                    node->type, s->table, place,
                    fold_in(node, word_load(node->type, s->table, place), word_load(node->type, partials, next++)));
        }
    }
}

static void combine_along_axes(struct spread *s, const struct joint *joint, const struct history *partial) {
    const struct node *node = joint->node;
    size_t bytes = partial_bytes(s, joint);
    if (!s->status) memcpy(s->own_joints, partial->values, partial->row_bytes);
    s->transport.gather(s->transport.context, s->own_joints, bytes, s->all_joints);
    for (int64_t i = 0; i < box_cells(table_box(s, joint)); i++)
        word_store(node->type, s->table, i, identity_of((enum op)node->index, node->type));
    for (int rank = 0; rank < s->transport.count; rank++) {
        struct box owned = owned_box(&s->division, rank);
        if (box_cells(owned)) fold_into_table(s, joint, projected(joint, owned), s->all_joints + (size_t)rank * bytes);
    }
    ATTEMPT(s, gstep_array_write(s->part.arrays[joint->holder], 0, bytes_of(joint, table_box(s, joint)), s->table));
}

// `notes` are the first rank's for this joint, and `pitch` leads to the next rank's.
static word combine_numbers(const struct spread *s, const struct joint *joint, const word *notes, size_t pitch) {
    word total = notes[0];
    for (int rank = 1; rank < s->transport.count; rank++) {
        notes += pitch;
        if (notes[1].as_b8) total = joint->is_mine ? notes[0] : fold_in(joint->node, total, notes[0]);
    }
    return total;
}

gstep_status joints_combine(struct spread *s, const struct piece *piece) {
    word *own = (word *)s->own_joints, *all = (word *)s->all_joints, *scalars = s->part.scalars;
    size_t pitch = note_bytes(piece) / sizeof(word);
    own[0].bits = s->status;
    for (int i = 0; i < piece->joints.count; i++) {
        const struct joint *joint = piece->joints.at[i];
        own[1 + WORDS_PER_JOINT * i] = scalars[joint->holder];
        own[2 + WORDS_PER_JOINT * i].bits = !joint->is_mine || scalars[joint->holder + 1].as_b8;
    }
    s->transport.gather(s->transport.context, own, note_bytes(piece), all);
    for (int rank = 0; rank < s->transport.count; rank++)
        if (all[(size_t)rank * pitch].bits) return agree_on_status(s);

    for (int i = 0; i < piece->joints.count; i++) {
        const struct joint *joint = piece->joints.at[i];
        if (!is_cellwise(joint->node))
            scalars[joint->holder] = combine_numbers(s, joint, all + 1 + WORDS_PER_JOINT * i, pitch);
    }
    const struct history *partial = s->part.simulations[piece->number]->histories;
    EACH(joint, piece->joints) {
        if (is_cellwise((*joint)->node)) combine_along_axes(s, *joint, partial++);
    }
    return GSTEP_OK;
}
