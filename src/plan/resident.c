// The resident schedule, for CUDA: each team keeps one tile of every field on its multiprocessor for a whole launch,
// and every thread runs the program's loops and scalar work itself. Only halos and partial results pass through memory.
//
// `patch` and `team` are as for tiles. `depth` is the steps of the busiest loop between renewals of the halos.
#include "plan/planner.h"

#include <math.h>

constexpr int MOST_ROUTES = 12;
constexpr int MOST_CELLS = 64;
constexpr int MOST_UNROLLED_WORK = 12000;
constexpr int OTHER_REGISTERS = 32;
constexpr int DEEPEST = 1024;

struct residence {
    struct problem problem; // Its chain is the envelope: no route's halo or margin is wider.
    struct chain envelope;
    struct pass *passes[MOST_ROUTES], *busiest;
    int pass_count, work;
    struct parking parking;
    bool sums_floats; // Other schedules must then be able to add in the same order.
};

static const char *find_obstacle(struct plan *plan, const struct route *route) {
    struct walk walk = {.arena = &plan->arena, .is_leaf = is_same_all_run};
    route_walk(route, &walk);
    EACH(node, walk.order) {
        if (is_fold(*node) && !can_fold_in_chain(plan, *node))
            return "it sums floats along an axis, or reduces along another than the last";
        if ((*node)->op == OP_ELEMENT && !is_read_only(plan, (*node)->args[0]))
            return "it reads a position in a field that it writes";
    }
    return nullptr;
}

static double busyness(const struct pass *pass) { return pass->route->runs * (pass->blocking->chain->work + 1); }

static const char *add_route(struct residence *r, struct route *route) {
    static const int here[AXES];
    struct plan *plan = r->problem.plan;
    struct problem problem = r->problem;
    const char *obstacle = find_obstacle(plan, route);
    if (!obstacle) obstacle = build_route_chain(&problem, route, 0);
    struct chain *chain = problem.chain;
    if (obstacle || (!chain->fields.count && !chain->levels.count)) return obstacle;
    if (r->pass_count == MOST_ROUTES) return "it has too many loops";
    struct pass *pass = r->passes[r->pass_count++] = add_pass(plan, route, PASS_BLOCKED);
    if (!pass || !(pass->blocking = NEW(&plan->arena, struct blocking, 1))) return "memory ran out";
    pass->blocking->chain = chain;
    chain_find_spreading(&plan->arena, chain);
    if (!r->busiest || busyness(pass) > busyness(r->busiest)) r->busiest = pass;
    reach_include(&r->envelope.reach, &chain->reach, here);
    reach_include(&r->envelope.margin, &chain->margin, here);
    r->envelope.folds_rows |= chain->folds_rows;
    r->work += chain->edge_work;
    EACH(level, chain->levels) {
        EACH(sink, level->sinks) r->sums_floats |= sink->reduction && is_float_sum(sink->reduction);
    }
    return nullptr;
}

static bool has_halos(const struct plan *plan, const struct blocking *blocking, int axis) {
    return blocking->tilings[axis].count > 1 || plan->module->periodic[axis];
}

// How many steps of the chain the tiles' halos last for.
static int steps_in_halos(const struct plan *plan, const struct blocking *tiled, const struct chain *chain,
                          bool *needs_them) {
    int64_t steps = DEEPEST;
    *needs_them = false;
    for (int axis = 0; axis < AXES; axis++) {
        const struct tiling *tiling = &tiled->tilings[axis];
        for (int side = 0; side < SIDES && has_halos(plan, tiled, axis); side++) {
            int64_t halo = side == LOW ? tiling->halo : tiling->extent - tiling->stride - tiling->halo;
            int64_t first = chain_halo(chain, axis, side, 1), growth = chain_halo(chain, axis, side, 2) - first;
            if (growth) steps = min_i64(steps, 1 + (halo - first) / growth);
            *needs_them |= first > 0;
        }
    }
    return (int)steps;
}

static bool needs_renewing(const struct plan *plan, const struct chain_value *input) {
    return input->spreads && !is_read_only(plan, input->node);
}

static double renewal_seconds(const struct plan *plan, const struct blocking *tiled, const struct chain *chain) {
    constexpr int SECTOR_BYTES = 32;
    const int *patch = tiled->shape.patch;
    double cells = (double)tiled->threads * volume(patch), owned = 1, cycles = 0;
    for (int axis = 0; axis < AXES; axis++) {
        const struct tiling *tiling = &tiled->tilings[axis];
        if (!has_halos(plan, tiled, axis)) continue;
        double halos =
            (double)(tiling->extent - tiling->stride) + (axis == AXIS_X && tiling->halo ? SECTOR_BYTES / 4 : 0);
        owned *= fmax(1 - halos / (double)tiling->extent, 0);
    }
    EACH(field, chain->fields) {
        const struct chain_value *input = &chain->values.at[field->input];
        double bytes = cells * (1 - owned) * (double)gstep_type_size(input->node->type);
        if (input->spreads)
            cycles += bytes / (tiled->grain < patch[AXIS_X] ? 8 : 20) + 16 * cells / tiled->grain / WARP / SCHEDULERS;
    }
    return (block_count(tiled) > 1 ? GRID_BARRIER_SECONDS : 0.2e-6) + 0.3e-6 + cycles / plan->target.hertz;
}

// Fills in the pass's own blocking, given the tiles that all share.
static void fit_pass(const struct residence *r, const struct blocking *tiled, const struct pass *pass,
                     struct team_cost cost, struct blocking *own) {
    const struct plan *plan = r->problem.plan;
    struct chain *chain = pass->blocking->chain;
    *own = *tiled;
    own->chain = chain;
    own->shape.depth = steps_in_halos(plan, tiled, chain, &own->renews_halos);
    double reducing = 0, blocks = (double)block_count(tiled);
    EACH(level, chain->levels) {
        if (count_reductions(level))
            reducing += 0.15e-6 * count_reductions(level) + (blocks > 1 ? 1.1e-6 + 4e-9 * blocks : 0);
        cost.instructions += 2.0 * level->sinks.count * volume(tiled->shape.patch);
    }
    own->unroll = reducing > 0 ? 1 : tile_unroll(own);
    cost.shared_cycles += 2.0 * volume(tiled->shape.patch) * r->parking.at[tiled->parked].words;
    double starting = 0.05e-6 + (own->renews_halos ? renewal_seconds(plan, tiled, chain) : 0);
    int64_t steps = pass->route->stretch;
    own->seconds = tile_step_cycles(own, &cost, (double)tiled->threads / WARP, 1) / plan->target.hertz + reducing +
                   starting * (double)ceil_div(steps, own->shape.depth) / (double)steps;
}

// Fills in the threads, and how many fields must be parked in shared memory. False if nothing is enough.
static bool fit_on_chip(const struct residence *r, struct blocking *tiled, int halo_registers) {
    const struct plan *plan = r->problem.plan;
    const int *patch = tiled->shape.patch;
    if (tiled->team_size == WARP && !r->sums_floats)
        tiled->threads =
            WARP * (int)min_i64(round_up(ceil_div(tile_count(tiled), plan->target.processors), SCHEDULERS), WARP);
    if (block_count(tiled) > plan->target.processors) return false;
    tiled->parking_offset = (int)round_up(2LL * tiled->round_bytes * tiled->threads, 16);
    int others = (patch[AXIS_Z] > 1 ? 2 * patch[AXIS_Y] * patch[AXIS_X] : 1) + halo_registers * 3 / 4 +
                 min_int(r->busiest->blocking->chain->work / 4, 40) + 2 * (plan->kept_words - FIXED_STATE) +
                 OTHER_REGISTERS;
    for (tiled->parked = 0; tiled->parked < r->parking.count; tiled->parked++) {
        const struct parking_choice *choice = &r->parking.at[tiled->parked];
        tiled->scratch_bytes =
            tiled->parking_offset + 4LL * choice->words * volume(patch) * tiled->threads + COMBINING_BYTES;
        if (tiled->scratch_bytes > plan->target.shared_bytes - STATE_ALLOWANCE_BYTES) return false;
        struct problem unforced = r->problem;
        if (tiled->parked + 1 < r->parking.count) unforced.forced.depth = 0;
        if (blocks_that_fit(&unforced, tiled, choice->register_words * volume(patch) + others)) return true;
    }
    return false;
}

static struct problem problem_of(const struct residence *r, const struct pass *pass) {
    struct problem problem = r->problem;
    problem.chain = pass->blocking->chain;
    return problem;
}

static void try_shape(const struct residence *r, struct shape shape, struct blocking *best) {
    const struct plan *plan = r->problem.plan;
    int cells = volume(shape.patch);
    if (cells > MOST_CELLS || (!r->problem.forced.patch[AXIS_X] && cells > 1 && cells * r->work > MOST_UNROLLED_WORK))
        return;
    struct blocking tiled = {.shape = shape, .chain = r->problem.chain, .blocks_per_processor = 1};
    struct team_cost costs[MOST_ROUTES];
    if (!plan_team(&r->problem, &tiled, -1, costs)) return;
    int threads = tiled.team_size == WARP && !r->sums_floats ? plan->target.block_threads : tiled.threads,
        halo_registers = 0;
    if ((int64_t)cells * threads * plan->target.processors < plan->cells) return;
    for (int i = 0; i < r->pass_count; i++) {
        struct problem problem = problem_of(r, r->passes[i]);
        struct blocking own = tiled;
        plan_team(&problem, &own, -1, &costs[i]);
        tiled.round_bytes = max_int(tiled.round_bytes, own.round_bytes);
        halo_registers = max_int(halo_registers, costs[i].halo_registers);
    }
    struct choices depths = r->problem.forced.depth ? CHOICES(r->problem.forced.depth)
                                                    : CHOICES(1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 48,
                                                              64, 96, 128, 192, 256, 384, 512, 768);
    for (int i = 0; i < depths.count; i++) {
        tiled.shape.depth = depths.at[i];
        if (!tile_team(&r->problem, &tiled, -1) || !fit_on_chip(r, &tiled, halo_registers)) return;
        tiled.seconds = 0;
        bool renews_halos = false;
        for (int pass = 0; pass < r->pass_count; pass++) {
            struct blocking own;
            fit_pass(r, &tiled, r->passes[pass], costs[pass], &own);
            tiled.seconds += r->passes[pass]->route->runs * own.seconds;
            renews_halos |= own.renews_halos;
        }
        if (!best->chain || tiled.seconds < best->seconds) *best = tiled;
        if (!renews_halos) return;
    }
}

static void search(const struct residence *r, struct blocking *best) {
    int rank = r->problem.plan->module->rank;
    struct shape_search search = {.choices = {CHOICES(1), CHOICES(1), CHOICES(1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64),
                                              CHOICES(1), CHOICES(1), CHOICES(32, 64, 128, 256, 512)}};
    if (rank == 2) {
        search.choices[AXIS_Z] = CHOICES(1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 16);
        search.choices[AXIS_X] = CHOICES(1, 2, 3, 4, 8);
        search.choices[AXES + AXIS_Z] = CHOICES(1, 2, 4, 8, 12, 16, 32);
        search.choices[AXES + AXIS_X] = CHOICES(8, 16, 32);
    } else if (rank == 3) {
        search.choices[AXIS_Z] = search.choices[AXIS_Y] = CHOICES(1, 2, 3, 4);
        search.choices[AXIS_X] = CHOICES(2, 4);
        search.choices[AXES + AXIS_Z] = search.choices[AXES + AXIS_Y] = CHOICES(2, 4, 6, 8);
        search.choices[AXES + AXIS_X] = CHOICES(4, 8, 16, 32);
    }
    hold_whole_rows(r->problem.chain, &search);
    for (struct shape shape = {SCHEDULE_RESIDENT}; next_shape(&r->problem, &search, &shape);) try_shape(r, shape, best);
}

static void settle_pass(const struct residence *r, const struct blocking *tiled, struct pass *pass) {
    struct plan *plan = r->problem.plan;
    struct problem problem = problem_of(r, pass);
    const struct chain *chain = problem.chain;
    struct team_cost cost;
    struct blocking own = *tiled;
    plan_team(&problem, &own, -1, &cost);
    fit_pass(r, tiled, pass, cost, pass->blocking);
    finish_team(&problem, pass->blocking, -1);
    pass->blocking->threads = tiled->threads, pass->blocking->round_bytes = tiled->round_bytes;
    EACH(field, chain->fields) {
        const struct chain_value *input = &chain->values.at[field->input];
        if (input->is_read)
            add_input(plan, pass, input->node, pass->blocking->renews_halos && needs_renewing(plan, input));
        if (field->after)
            PUSH(&plan->arena, pass->outputs, (struct output){.kind = OUTPUT_STORE, .node = field->after});
    }
    assign_resident_places(plan, pass);
}

const char *plan_resident(struct problem problem) {
    struct plan *plan = problem.plan;
    struct residence r = {.problem = problem};
    if (plan->target.family != FAMILY_CUDA) return "it runs only on the cuda back end";
    if (plan->cells > (int64_t)plan->target.processors * plan->target.registers)
        return "the grid does not fit on the chip";
    EACH(route, plan->routes) {
        const char *obstacle = add_route(&r, *route);
        if (obstacle) return obstacle;
    }
    if (!r.busiest) return "it uses no field";
    r.envelope.growth = r.busiest->blocking->chain->growth;
    r.problem.chain = &r.envelope;
    r.problem.threads = r.sums_floats ? usual_threads(plan) : 0;
    plan->kept_words = plan->state_words;
    list_parking_choices(plan, r.passes, r.pass_count, &r.parking);

    struct blocking best = {};
    if (!plan->arena.failed) search(&r, &best);
    if (!best.chain)
        return "no set of tiles holds the whole grid on the chip, in teams of whole warps; with a float sum, 256 "
               "threads or one warp";
    park_fields(plan, r.passes, r.pass_count, &r.parking, best.parked);
    for (int i = 0; i < r.pass_count; i++) settle_pass(&r, &best, r.passes[i]);
    plan->main = r.busiest->blocking;
    return nullptr;
}
