// Buffers that pass between the pieces of a spread simulation and its fields.
#include "runtime/simulation.h"

bool is_traded(const gstep_simulation *simulation, const struct slot *slot) {
    return simulation->spares && slot->shape == SHAPE_GRID;
}

static void take_spare(struct spares *spares, size_t bytes, struct allocation *taken) {
    struct allocation *best = nullptr;
    EACH(idle, spares->idle) {
        if (idle->bytes >= bytes && (!best || idle->bytes < best->bytes)) best = idle;
    }
    if (!best) return;
    *taken = *best;
    *best = spares->idle.at[--spares->idle.count];
}

gstep_status spares_lend(gstep_simulation *simulation, struct executable *executable) {
    const struct plan *plan = executable->compilation->plan;
    for (int i = 0; i < plan->slots.count; i++) {
        const struct slot *slot = &plan->slots.at[i];
        struct allocation *lent = &executable->allocations[i];
        if (!slot->callers && is_traded(simulation, slot) && !lent->memory) {
            size_t bytes = (size_t)plan_slot_bytes(plan, slot);
            take_spare(simulation->spares, bytes, lent);
            TRY(allocation_reserve(lent, simulation->device, bytes));
        }
        executable->buffers[i] =
            slot->callers ? variable_buffer(simulation, slot->callers) : (struct buffer){lent->memory, 0};
    }
    return GSTEP_OK;
}

// Null unless the slot starts with a field's array.
static gstep_array *field_array(const gstep_simulation *simulation, const struct slot *slot) {
    return slot->callers && slot->callers->kind == GSTEP_FIELD ? simulation->arrays[slot->callers->symbol] : nullptr;
}

void spares_collect(gstep_simulation *simulation, struct executable *executable) {
    const struct plan *plan = executable->compilation->plan;
    struct allocation *buffers = executable->allocations;
    const word *held = executable->state + plan->slot_word;
    gstep_array *array;
    for (int slot = 0; slot < plan->slots.count; slot++)
        if ((array = field_array(simulation, &plan->slots.at[slot]))) buffers[slot] = array->storage;
    for (int slot = 0; slot < plan->slots.count; slot++) {
        if (!(array = field_array(simulation, &plan->slots.at[slot]))) continue;
        array->storage = buffers[held[slot].as_i32];
        buffers[held[slot].as_i32] = (struct allocation){};
    }
    struct spares *spares = simulation->spares;
    for (int slot = 0; slot < plan->slots.count; slot++) {
        if (!buffers[slot].memory || !is_traded(simulation, &plan->slots.at[slot])) continue;
        if (!PUSH(&spares->arena, spares->idle, buffers[slot])) allocation_free(&buffers[slot]);
        buffers[slot] = (struct allocation){};
    }
}

void spares_free(struct spares *spares) {
    EACH(idle, spares->idle) allocation_free(idle);
    arena_free(&spares->arena);
}
