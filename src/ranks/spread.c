// Creating and releasing a spread simulation.
#include "ranks/spread.h"

#include "ranks/reach.h"
#include "support/hash.h"
#include "support/integers.h"

#include <assert.h>
#include <string.h>

static void release(gstep_simulation *simulation) {
    struct spread *s = simulation->spread;
    if (!s) return;
    gstep_queue_release(s->queue);
    gstep_kernel_release(s->copier);
    for (int i = 0; i < AXES * SIDES; i++) block_free(s, &s->halos.strips[i / SIDES][i % SIDES]);
    block_free(s, &s->part);
    halos_free(s);
    for (int i = 0; s->recordings && i < simulation->module->records.count; i++) history_free(&s->recordings[i].rows);
    pieces_free(&s->pieces);
    if (s->transport.release) s->transport.release(s->transport.context);
}

static const struct delegate delegate = {spread_run, release};

static gstep_status divide(struct spread *s, const gstep_division *wanted) {
    const struct module *module = s->whole->module;
    struct habits habits = {.far_reads = find_far_reads(s->arena, module)};
    for (int number = module->step->first_segment; number <= module->step->last_segment; number++) {
        const struct segment *segment = module->segments.at[number - 1];
        struct margins own = segment_reach(s->arena, module, segment, &segment->events, &habits.reduced_axes);
        margins_include(&habits.reach, &own, 1);
    }
    TRY(arena_status(s->arena));
    for (int axis = 0; axis < AXES; axis++)
        s->division.sizes[axis] = s->whole->extents[axis], s->division.periodic[axis] = module->periodic[axis];
    TRY(count_elements(s->division.sizes, AXES, &(size_t){}));
    TRY(choose_cuts(&s->division, module, wanted->cuts, s->transport.count, &habits));
    TRY(pieces_create(&s->pieces, module, &s->division));
    find_busiest(s);
    return s->transport.rank ? arena_status(s->arena) : choose_pace(s, wanted);
}

// The device's figures are those of all the cores that this rank may use.
static void share_cpus(gstep_simulation *whole, int sharers) {
    struct target *target = &whole->target;
    if (target->family != FAMILY_CPU) return;
    if (!whole->options.threads) target->processors = max_int(target->processors / sharers, 1);
    target->bytes_per_second /= sharers;
    target->cache_bytes /= sharers;
}

static gstep_status start(const gstep_transport *transport, gstep_simulation *whole, const gstep_division *wanted) {
    if (whole->options.stop_at_nonfinite)
        return FAIL(GSTEP_ERROR_ARGUMENT, "ranks cannot stop at the first NaN or infinity; look for it in one process");
    if (wanted->halo_steps < 0 || wanted->halo_steps > MOST_REACH || wanted->overlap > GSTEP_OVERLAP_OFF)
        return FAIL(GSTEP_ERROR_ARGUMENT, "the steps between exchanges must be 0 to %d, and overlap auto, on or off",
                    MOST_REACH);
    struct spread *s = whole->spread = NEW(&whole->arena, struct spread, 1);
    if (!s) return OUT_OF_MEMORY();
    *s = (struct spread){whole, &whole->arena, *transport, .passes_between_notes = 1};
    s->transport.release = nullptr; // Not before all ranks have got this far.
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status = divide(s, wanted);
    os_leave_float_mode(float_mode);
    return status;
}

static gstep_status allocate(struct spread *s) {
    gstep_simulation *whole = s->whole;
    const struct module *module = whole->module;
    s->division.halo = halo_for(s, s->pace.halo_steps);
    s->part = (struct block){held_box(&s->division, s->transport.rank), owned_box(&s->division, s->transport.rank)};
    TRY(count_elements(s->part.box.count, AXES, &(size_t){}));
    s->traffic.held_cells = box_cells(s->part.box);
    s->recordings = NEW(s->arena, struct recording, module->records.count);
    TRY(block_create(s, &s->part, nullptr));
    whole->scalars = memcpy(s->part.scalars, whole->scalars, sizeof(word) * (size_t)module->variables.count);
    for (int i = 0; i < module->records.count; i++)
        whole->histories[i].is_elsewhere = s->transport.rank && module->records.at[i].slices;
    TRY(copier_create(s));
    TRY(joints_create(s));
    TRY(copies_create(s));
    TRY(halos_create(s));
    return s->pace.overlaps ? strips_create(s) : GSTEP_OK;
}

static uint64_t hash_setup(const gstep_simulation *whole, const gstep_division *wanted) {
    const struct module *module = whole->module;
    const gstep_options *options = &whole->options;
    uint64_t facts[] = {options->seed,
                        options->real,
                        options->strict,
                        options->flush,
                        XXH3_64bits(wanted, sizeof *wanted),
                        XXH3_64bits(whole->extents, sizeof(int64_t) * (size_t)module->extents.count),
                        XXH3_64bits(module->source->text, strlen(module->source->text))};
    return XXH3_64bits(facts, sizeof facts);
}

// `status` tells whether this rank has a simulation.
static gstep_status spread_out(const gstep_transport *transport, gstep_simulation *whole, gstep_status status,
                               const gstep_division *wanted) {
    if (!status) status = start(transport, whole, wanted);
    TRY(agree_on_hash(transport, status, status ? 0 : hash_setup(whole, wanted), "their programs, shapes or options"));
    assert(whole && whole->spread); // Or else this rank would have failed, and all with it.
    struct neighbours neighbours;
    TRY(find_neighbours(transport, &neighbours));
    share_cpus(whole, neighbours.sharing_cpus);
    transport->broadcast(transport->context, &whole->spread->pace, sizeof(struct pace), 0);
    return gstep_ranks_agree(transport, allocate(whole->spread));
}

gstep_status gstep_ranks_create_simulation(const gstep_transport *transport, gstep_program *program,
                                           gstep_device *device, const gstep_binding *tables, int table_count,
                                           const gstep_options *options, const gstep_division *division,
                                           gstep_simulation **out) {
    REQUIRE(transport);
    gstep_simulation *whole = nullptr;
    gstep_status status = program && device && out && (tables || table_count <= 0)
                              ? simulation_create(program, device, tables, table_count, options, &delegate, &whole)
                              : FAIL(GSTEP_ERROR_ARGUMENT,
                                     "%s: the program, the device, the tables and `out` must not be NULL", __func__);
    status = spread_out(transport, whole, status, division ? division : &(gstep_division){});
    if (out) *out = status ? nullptr : whole;
    if (!status) {
        whole->spread->transport.release = transport->release;
        return GSTEP_OK;
    }
    gstep_simulation_release(whole);
    if (transport->release) transport->release(transport->context);
    return status;
}

gstep_division gstep_simulation_division(const gstep_simulation *simulation) {
    const struct spread *s = simulation ? simulation->spread : nullptr;
    if (!s) return (gstep_division){};
    gstep_division division = {{}, s->pace.halo_steps, s->pace.overlaps ? GSTEP_OVERLAP_ON : GSTEP_OVERLAP_OFF};
    for (int position = 0; position < simulation->module->rank; position++)
        division.cuts[position] = s->division.cuts[axis_at(simulation->module->rank, position)];
    return division;
}

gstep_traffic gstep_simulation_traffic(gstep_simulation *simulation) {
    if (!simulation || !simulation->spread) return (gstep_traffic){};
    pthread_mutex_lock(&simulation->mutex);
    gstep_traffic traffic = simulation->spread->traffic;
    pthread_mutex_unlock(&simulation->mutex);
    return traffic;
}
