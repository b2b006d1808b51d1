// Ordinary simulations of the pieces, which take turns on the arrays of one box.
#include "ranks/spread.h"

#include "support/integers.h"

#include <string.h>

void place_block(const struct spread *s, struct block *block) {
    const struct module *global = s->whole->module;
    memcpy(block->extents, s->whole->extents, sizeof *block->extents * (size_t)global->extents.count);
    for (int axis = 0; axis < AXES; axis++) {
        int64_t origin = block->box.first[axis], count = block->box.count[axis];
        int64_t owned_first = block->owned.count[axis] ? block->owned.first[axis] - origin : 0;
        block->extents[axis] = count;
        block->extents[placing_extent(global, WHOLE_SIZE, axis)] = s->division.sizes[axis];
        block->extents[placing_extent(global, ORIGIN, axis)] = origin;
        block->extents[placing_extent(global, OWNED_FIRST, axis)] = owned_first;
        block->extents[placing_extent(global, OWNED_END, axis)] = owned_first + block->owned.count[axis];
    }
}

// What a plan prepares at the start of a run must pay within that run.
static int64_t run_length(const struct spread *s) {
    int64_t steps = min_i64(halos_room(s, &s->busiest->reach), s->busiest_stretch);
    return max_i64(steps, s->pace.shape.depth);
}

// A schedule that the caller forces binds the busiest piece, and is advice for the others.
static void choose_shape(const struct spread *s, const struct block *block, const struct piece *piece,
                         gstep_simulation *simulation) {
    struct shape forced = s->whole->forced;
    bool is_busiest = piece == s->busiest->writer;
    forced.is_advice = !is_busiest || block != &s->part;
    if (is_busiest && forced.schedule && !forced.depth) forced.depth = s->pace.shape.depth;
    if (is_busiest && s->busiest_stretch > 1 && !forced.schedule) forced = s->pace.shape;
    simulation->forced = piece->repeats || (is_busiest && forced.schedule) ? forced : (struct shape){SCHEDULE_PLAIN};
    simulation->planned_steps = !piece->repeats ? 1 : is_busiest ? run_length(s) : s->pace.halo_steps;
}

static gstep_status add_simulation(struct spread *s, struct block *block, const struct piece *piece) {
    const gstep_simulation *whole = s->whole;
    gstep_simulation *simulation = NEW(s->arena, gstep_simulation, 1);
    struct history *histories = NEW(s->arena, struct history, piece->module.records.count);
    TRY(arena_status(s->arena));
    *simulation = (gstep_simulation){.module = &piece->module,
                                     .device = whole->device,
                                     .options = {.seed = whole->options.seed, .flush = whole->options.flush},
                                     .target = whole->target,
                                     .extents = block->extents,
                                     .parameters = block->parameters,
                                     .scalars = block->scalars,
                                     .arrays = block->arrays,
                                     .histories = histories,
                                     .spares = &block->spares};
    block->simulations[piece->number] = simulation;
    choose_shape(s, block, piece, simulation);
    // That saves a compilation, and on a GPU a launch.
    return piece->suits_host && !whole->options.flush ? gstep_device_open("reference", &simulation->device) : GSTEP_OK;
}

gstep_status block_create(struct spread *s, struct block *block, const struct piece *only) {
    const struct module *module = local_module(s), *global = s->whole->module;
    block->extents = NEW(s->arena, int64_t, module->extents.count);
    block->parameters = NEW(s->arena, word, module->parameters.count);
    block->scalars = NEW(s->arena, word, module->variables.count);
    block->arrays = NEW(s->arena, gstep_array *, module->variables.count);
    block->simulations = NEW(s->arena, gstep_simulation *, s->pieces.all.count);
    TRY(arena_status(s->arena));
    place_block(s, block);
    for (int i = 0; i < module->variables.count; i++) {
        if (only && !piece_uses(only, i)) continue;
        if (is_field(s, i))
            TRY(create_bytes(s->whole->device, (size_t)box_cells(block->box) * variable_size(s, i), &block->arrays[i]));
        if (module->variables.at[i].kind != GSTEP_TABLE || (!only && i >= global->variables.count)) continue;
        block->arrays[i] = only ? s->part.arrays[i] : s->whole->arrays[global->variables.at[i].symbol];
        retain(&block->arrays[i]->references);
    }
    EACH(piece, s->pieces.all) {
        if (!only || *piece == only) TRY(add_simulation(s, block, *piece));
    }
    return GSTEP_OK;
}

gstep_status block_run(struct block *block, const struct piece *piece, int64_t done, int64_t passes,
                       gstep_report *report) {
    gstep_simulation *simulation = block->simulations[piece->number];
    simulation->step = done;
    for (int i = 0; i < piece->records.count; i++) simulation->histories[i].count = 0;
    return simulation_advance(simulation, passes, report);
}

void block_free(const struct spread *s, struct block *block) {
    for (int i = 0; block->simulations && i < s->pieces.all.count; i++) {
        gstep_simulation *simulation = block->simulations[i];
        if (!simulation) continue;
        executable_free(&simulation->executable);
        for (int record = 0; record < simulation->module->records.count; record++)
            history_free(&simulation->histories[record]);
    }
    for (int i = 0; block->arrays && i < local_module(s)->variables.count; i++) gstep_array_release(block->arrays[i]);
    spares_free(&block->spares);
}
