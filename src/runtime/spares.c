// Buffers that pass between the pieces of a spread simulation and its fields.
#include "runtime/simulation.h"

bool is_traded(const gstep_simulation *simulation, const struct slot *slot) {
    return simulation->spares && slot->shape == SHAPE_GRID;
}

// NULL for a slot that holds no variable.
static gstep_array *array_of(const gstep_simulation *simulation, const struct slot *slot) {
    return slot->variable < 0 ? NULL : simulation->arrays[simulation->module->variables.at[slot->variable].symbol];
}

static void take_spare(struct spares *spares, size_t bytes, struct allocation *taken) {
    struct allocation *best = NULL;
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
        const gstep_array *array = array_of(simulation, slot);
        struct allocation *lent = &executable->allocations[i];
        if (!array && is_traded(simulation, slot) && !lent->memory) {
            size_t bytes = (size_t)plan_slot_bytes(plan, slot);
            take_spare(simulation->spares, bytes, lent);
            TRY(allocation_reserve(lent, simulation->device, bytes));
        }
        executable->buffers[i] = (struct buffer){array ? array->storage.memory : lent->memory, 0};
    }
    return GSTEP_OK;
}

static gstep_array *written_array(const gstep_simulation *simulation, const struct plan *plan, int slot) {
    return plan->slots.at[slot].variable >= 0 && module_writes(plan->module, plan->block, plan->slots.at[slot].variable)
               ? array_of(simulation, &plan->slots.at[slot])
               : NULL;
}

void spares_collect(gstep_simulation *simulation, struct executable *executable) {
    const struct plan *plan = executable->compilation->plan;
    struct allocation *buffers = executable->allocations;
    const word *held = executable->state + plan->slot_word;
    gstep_array *array;
    for (int slot = 0; slot < plan->slots.count; slot++)
        if ((array = written_array(simulation, plan, slot))) buffers[slot] = array->storage;
    for (int slot = 0; slot < plan->slots.count; slot++) {
        if (!(array = written_array(simulation, plan, slot))) continue;
        array->storage = buffers[held[slot].as_i32];
        buffers[held[slot].as_i32] = (struct allocation){0};
    }
    struct spares *spares = simulation->spares;
    for (int slot = 0; slot < plan->slots.count; slot++) {
        if (!buffers[slot].memory || !is_traded(simulation, &plan->slots.at[slot])) continue;
        if (!PUSH(&spares->arena, spares->idle, buffers[slot])) allocation_free(&buffers[slot]);
        buffers[slot] = (struct allocation){0};
    }
}

void spares_free(struct spares *spares) {
    EACH(idle, spares->idle) allocation_free(idle);
    arena_free(&spares->arena);
}
