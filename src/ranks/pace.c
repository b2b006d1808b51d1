// How many steps pass between exchanges. A deeper halo saves latency and trips to memory, and costs more cells.
//
// The choice moves the edges of a rank's part, and so sets the order of float sums. It therefore uses only the
// planner's model, with the parameters' first values and one core.
#include "ranks/spread.h"

#include "ranks/reach.h"
#include "support/integers.h"

#include <math.h>

constexpr int MOST_HALO_STEPS = 4096;

// What an exchange costs, from packing to unpacking, and what it costs to start a piece on a strip.
static const struct network {
    double latency, bytes_per_second, launch_seconds;
} cpu_network = {15e-6, 2e9, 5e-6}, gpu_network = {100e-6, 8e9, 50e-6};

constexpr double MOST_HELD_PER_OWNED = 1.5;
constexpr double CORE_BYTES_PER_SECOND = 15e9;
constexpr int CORE_CACHE_BYTES = 2 << 20;

static int64_t first_value(const struct spread *s, const struct node *setting) {
    return evaluate_integer(&(struct evaluator){simulation_settings(s->whole), .walk.arena = s->arena}, setting);
}

// The most passes of the segment's quiet course in a row, if its loop has nothing else.
static int64_t longest_stretch(const struct spread *s, const struct segment *segment) {
    int64_t stretch = segment->loop->count ? max_i64(first_value(s, segment->loop->count), 1) : LONG_RUN_STEPS;
    EACH(event, s->pieces.segments[segment->number - 1].rare)
        stretch = min_i64(stretch, first_value(s, event->every) - 1);
    return stretch;
}

void find_busiest(struct spread *s) {
    const struct module *module = s->whole->module;
    double most_work = -1;
    for (int number = module->step->first_segment; number <= module->step->last_segment; number++) {
        const struct segment *segment = module->segments.at[number - 1];
        const struct segment_courses *courses = &s->pieces.segments[number - 1];
        int64_t stretch = longest_stretch(s, segment);
        const struct course *course = stretch > 0 ? &courses->quiet : &courses->due;
        double work = course->writer && !course->writer->suits_host;
        for (const struct loop *loop = segment->loop; loop->outer; loop = loop->outer)
            work *= (double)max_i64(first_value(s, loop->count), 1);
        if (work <= most_work) continue;
        most_work = work;
        s->busiest = course;
        s->busiest_stretch = segment->loop->body.count == 1 && !course->has_joints ? max_i64(stretch, 1) : 1;
    }
}

struct margins halo_for(const struct spread *s, int halo_steps) {
    struct margins halo = {};
    margins_include(&halo, &s->busiest->reach, halo_steps);
    for (int i = 0; i < s->whole->module->segments.count; i++) {
        margins_include(&halo, &s->pieces.segments[i].quiet.reach, 1);
        margins_include(&halo, &s->pieces.segments[i].due.reach, 1);
    }
    for (int axis = 0; axis < AXES; axis++)
        if (s->division.cuts[axis] == 1) halo.on[axis][LOW] = halo.on[axis][HIGH] = 0;
    return halo;
}

struct estimate {
    struct pace pace;
    double cells, compute_seconds; // For a step of the middle rank.
    double seconds;                // With its share of an exchange.
};

static struct block typical_block(const struct spread *s, int halo_steps) {
    struct division division = s->division;
    division.halo = halo_for(s, halo_steps);
    int rank = middle_rank(&division);
    return (struct block){held_box(&division, rank), owned_box(&division, rank)};
}

// Leaves the time infinite if the schedule declines.
static gstep_status plan_busiest(struct spread *s, struct shape forced, struct estimate *estimate) {
    struct block block = typical_block(s, estimate->pace.halo_steps);
    block.extents = NEW(s->arena, int64_t, local_module(s)->extents.count);
    block.parameters = NEW(s->arena, word, local_module(s)->parameters.count);
    TRY(arena_status(s->arena));
    place_block(s, &block);
    for (int i = 0; i < s->whole->module->parameters.count; i++) block.parameters[i] = s->whole->parameters[i];
    struct target target = s->whole->target;
    if (target.family == FAMILY_CPU)
        target.processors = 1, target.bytes_per_second = CORE_BYTES_PER_SECOND, target.cache_bytes = CORE_CACHE_BYTES;

    const struct module *module = &s->busiest->writer->module;
    struct plan *plan;
    gstep_status status = plan_create(&(struct plan_request){module,
                                                             module->step,
                                                             &target,
                                                             {block.parameters, block.extents, 0},
                                                             s->busiest_stretch > 1 ? LONG_RUN_STEPS : 1,
                                                             forced,
                                                             .is_frugal = true},
                                      &plan);
    estimate->cells = (double)max_i64(box_cells(block.box), 1);
    estimate->compute_seconds = status ? INFINITY : plan->step_seconds;
    if (status) return status == GSTEP_ERROR_MEMORY ? status : GSTEP_OK;
    struct shape shape = plan_shape(plan);
    estimate->pace.shape = (struct shape){shape.schedule, plan_is_resident(plan) ? 0 : shape.depth, .is_advice = true};
    plan_free(plan);
    return GSTEP_OK;
}

// Overlapping hides the exchange, but first computes a strip of three halos' width at each side.
static void add_exchange(const struct spread *s, gstep_overlap overlap, struct estimate *estimate) {
    const struct network *network = is_on_host(s) ? &cpu_network : &gpu_network;
    struct block block = typical_block(s, estimate->pace.halo_steps);
    double halo_cells = (double)(box_cells(block.box) - box_cells(block.owned)), cell_bytes = 0, strips = 0;
    for (int i = 0; i < local_module(s)->variables.count; i++)
        if (is_field(s, i) && piece_writes(s->busiest->writer, i)) cell_bytes += (double)variable_size(s, i);
    for (int axis = 0; axis < AXES; axis++) strips += min_int(s->division.cuts[axis] - 1, 2);
    double steps = estimate->pace.halo_steps, cells = (double)max_i64(box_cells(block.box), 1);
    double compute = steps * estimate->compute_seconds * cells / estimate->cells;
    double exchange = network->latency + halo_cells * cell_bytes / network->bytes_per_second;
    double overlapped = strips * network->launch_seconds + 3 * compute * halo_cells / cells + fmax(compute, exchange);
    // A CPU would have to copy the messages with the cores that compute.
    bool pays = !is_on_host(s) && overlapped < compute + exchange;
    estimate->pace.overlaps =
        s->busiest_stretch > 1 && cut_axes(&s->division) && (overlap ? overlap == GSTEP_OVERLAP_ON : pays);
    estimate->seconds = (estimate->pace.overlaps ? overlapped : compute + exchange) / steps;
}

static bool is_lean(const struct spread *s, int halo_steps) {
    struct block block = typical_block(s, halo_steps);
    return (double)box_cells(block.box) <= MOST_HELD_PER_OWNED * (double)box_cells(block.owned);
}

// Tries passes of one depth. `natural` is the planner's own choice.
static gstep_status try_depth(struct spread *s, const gstep_division *wanted, struct shape natural, int depth,
                              struct estimate *trial) {
    struct shape forced = s->whole->forced;
    if (!forced.depth && natural.depth > 1) forced.schedule = natural.schedule, forced.depth = depth;
    if (!s->whole->forced.schedule && natural.depth > 1 && depth == 1) forced = (struct shape){SCHEDULE_PLAIN};
    *trial = (struct estimate){{wanted->halo_steps ? wanted->halo_steps : depth}, 1, 1};
    if (s->whole->device->backend->load) TRY(plan_busiest(s, forced, trial));
    add_exchange(s, wanted->overlap, trial);
    return GSTEP_OK;
}

// First it tries passes from the planner's depth down, one to an exchange, and then several passes to an exchange.
gstep_status choose_pace(struct spread *s, const gstep_division *wanted) {
    s->pace = (struct pace){max_int(wanted->halo_steps, 1)};
    if (!s->busiest->writer || s->busiest->writer->suits_host) return GSTEP_OK;
    struct estimate best = {s->pace, .seconds = INFINITY}, trial;
    TRY(try_depth(s, wanted, (struct shape){}, 1, &trial));
    struct shape natural = trial.pace.shape;
    int depth = (int)min_i64(max_int(natural.depth, 1), s->busiest_stretch);
    if (wanted->halo_steps) depth = min_int(depth, wanted->halo_steps);
    bool is_open = !wanted->halo_steps && halos_room(s, &s->busiest->reach) < INT64_MAX;
    for (double least = INFINITY; depth; depth = depth * 3 / 4) {
        if (depth > 1 && is_open && !is_lean(s, depth)) continue;
        TRY(try_depth(s, wanted, natural, depth, &trial));
        // Of depths that take about as long, this favours the one that holds fewer cells.
        double cost = trial.seconds * sqrt((double)max_i64(box_cells(typical_block(s, trial.pace.halo_steps).box), 1));
        if (cost <= least) least = cost, best = trial;
        if (least < INFINITY && (!is_open || s->whole->forced.depth)) break;
    }
    for (bool goes_on = is_open; goes_on && 2 * best.pace.halo_steps <= MOST_HALO_STEPS;) {
        trial = best, trial.pace.halo_steps *= 2;
        add_exchange(s, wanted->overlap, &trial);
        goes_on = is_lean(s, trial.pace.halo_steps) && trial.seconds < best.seconds;
        if (goes_on) best = trial;
    }
    s->pace = best.pace;
    return arena_status(s->arena);
}
