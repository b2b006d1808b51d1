// On a GPU a *team* of threads holds a tile, each thread a *patch* of it in registers. This works out what the
// threads must trade, what that costs, and how many teams fit.
#include "plan/planner.h"

#include <math.h>

constexpr int WARP_TEAMS_PER_BLOCK = 4;
constexpr int MOST_REGISTERS = 255;
constexpr int MOST_OVERFILLING = 5;
constexpr int SHARED_VECTOR_BYTES = 16;

// The widest load that starts on its own alignment in every row.
static int grain_of(const struct problem *problem, int patch) {
    int grain = WIDEST_GRAIN;
    while (patch % grain || (!problem->plan->aligns_rows && problem->plan->sizes[AXIS_X] % grain)) grain /= 2;
    return grain == 2 && patch % 4 == 0 && problem->plan->module->rank == 1 ? 1 : grain;
}

static bool crosses(const struct chain_read *read, int stream_axis) {
    for (int axis = 0; axis < AXES; axis++)
        if (axis != stream_axis && read->offset[axis]) return true;
    return false;
}

// Axes are traded in order, so corners come along with the later axis.
static bool find_exchange(const struct chain *chain, const struct shape *shape, int stream_axis,
                          struct exchange *exchange) {
    struct reach needed = {};
    const struct node *guards[AXES] = {};
    exchange->level = -1;
    EACH(level, chain->levels) {
        EACH(read, level->reads) {
            if (read->value != exchange->value || !crosses(read, stream_axis)) continue;
            int age = stream_axis < 0 ? 0 : chain_age(chain, level, read, stream_axis);
            exchange->age = exchange->level < 0 ? age : min_int(exchange->age, age);
            exchange->oldest = exchange->level < 0 ? age : max_int(exchange->oldest, age);
            if (exchange->level < 0) exchange->level = (int)(level - chain->levels.at);
            if (read->offset[exchange->axis] * (exchange->side == LOW ? -1 : 1) <= 0) continue;
            for (int axis = 0; axis < AXES; axis++)
                guards[axis] =
                    !needed.reached || guards[axis] == read->guards.on[axis] ? read->guards.on[axis] : nullptr;
            reach_include(&needed, &(struct reach){}, read->offset);
        }
    }
    exchange->guard = guards[exchange->axis];
    for (int axis = 0; axis < AXES; axis++) {
        if (!exchange->guard && axis != stream_axis) exchange->guard = guards[axis];
        bool is_widened = axis <= exchange->axis && axis != stream_axis;
        exchange->first[axis] = is_widened ? (int)needed.low[axis] : 0;
        exchange->end[axis] = shape->patch[axis] + (is_widened ? (int)needed.high[axis] : 0);
    }
    exchange->round = 0;
    for (int axis = 0; axis < exchange->axis; axis++)
        if (exchange->first[axis] < 0 || exchange->end[axis] > shape->patch[axis]) exchange->round = exchange->axis;
    if (exchange->side == LOW) exchange->end[exchange->axis] = 0;
    if (exchange->side == HIGH) exchange->first[exchange->axis] = shape->patch[exchange->axis];
    return needed.reached;
}

struct round_cost {
    int bytes;                 // Per thread, through shared memory.
    double shuffles, barriers; // The shares of all tiles that wait for each.
};

// The share of tiles that make the exchange, roughly.
static double exchange_share(const struct problem *problem, const struct shape *shape,
                             const struct exchange *exchange) {
    const struct node *guard = exchange->guard;
    if (!guard || problem->plan->target.family != FAMILY_CUDA) return 1;
    int axis = guard->index, patch = shape->patch[axis];
    if (problem->plan->sizes[axis] > (int64_t)patch * shape->team[axis]) return patch > 1 ? 0.2 : 0.5;
    int64_t place = (evaluate_integer(problem->evaluator, guard->args[0]) - guard->offset[axis]) % patch;
    return axis != exchange->axis ||
           (exchange->side == LOW ? place + exchange->first[axis] < 0 : place + exchange->end[axis] >= 2 * patch);
}

static void add_exchange(const struct problem *problem, struct blocking *blocking, struct exchange exchange,
                         struct round_cost rounds[AXES], struct team_cost *cost) {
    struct round_cost *round = &rounds[exchange.round];
    gstep_type type = problem->chain->values.at[exchange.value].node->type;
    int cells = 1;
    for (int axis = 0; axis < AXES; axis++) cells *= exchange.end[axis] - exchange.first[axis];
    // A row from an earlier turn is ready before this one starts, unless its corners have to be traded first.
    exchange.is_early = !exchange.by_shuffle && exchange.age > 0 && !exchange.round;
    if (exchange.is_early) exchange.guard = nullptr;
    double share = exchange_share(problem, &blocking->shape, &exchange);
    if (!exchange.guard) cost->halo_registers += cells * words_of(type);
    cost->shared_cycles += share * 2 * cells * words_of(type);
    if (exchange.by_shuffle) {
        round->shuffles = fmax(round->shuffles, share);
        cost->instructions += share * cells * words_of(type);
    } else {
        exchange.group = min_int(cells & -cells, SHARED_VECTOR_BYTES / (int)gstep_type_size(type));
        int *used = exchange.is_early ? &blocking->early_bytes : &round->bytes;
        exchange.area = *used;
        *used += cells * (int)gstep_type_size(type);
        if (!exchange.is_early) round->barriers = fmax(round->barriers, share);
        cost->instructions += share * 2 * cells / exchange.group;
    }
    if (problem->keeps_exchanges) PUSH(&problem->plan->arena, blocking->exchanges, exchange);
}

static void plan_axis(const struct problem *problem, struct blocking *blocking, int stream_axis,
                      struct exchange exchange, struct round_cost rounds[AXES], struct team_cost *cost) {
    const struct chain *chain = problem->chain;
    int level = exchange.level, threads_spanned = 1;
    for (int axis = exchange.axis; axis < AXES; axis++)
        threads_spanned *= axis == stream_axis ? 1 : blocking->shape.team[axis];
    exchange.by_shuffle = problem->plan->target.family == FAMILY_CUDA && WARP % threads_spanned == 0;

    EACH(read, chain->levels.at[level].reads) {
        bool is_first_read = true;
        for (const struct chain_read *other = chain->levels.at[level].reads.at; other < read; other++)
            is_first_read &= other->value != read->value;
        exchange.value = read->value;
        for (exchange.side = LOW; exchange.side < SIDES && is_first_read; exchange.side++)
            if (find_exchange(chain, &blocking->shape, stream_axis, &exchange) && exchange.level == level)
                add_exchange(problem, blocking, exchange, rounds, cost);
    }
}

// A round of trades needs at most one barrier.
static void plan_level(const struct problem *problem, struct blocking *blocking, int stream_axis, int level,
                       struct team_cost *cost) {
    struct round_cost rounds[AXES] = {};
    const int *patch = blocking->shape.patch;
    EACH(result, problem->chain->levels.at[level].results) {
        if (!problem->chain->values.at[*result].fold) continue;
        double swaps = log2(blocking->shape.team[AXIS_X]);
        cost->instructions += 2 * volume(patch) + 2 * swaps * patch[AXIS_Z] * patch[AXIS_Y];
        cost->latency += 30 * swaps;
    }
    cost->redone_levels += problem->chain->levels.at[level].may_be_redone;
    for (int axis = 0; axis < AXES; axis++)
        if (axis != stream_axis && blocking->shape.team[axis] > 1)
            plan_axis(problem, blocking, stream_axis, (struct exchange){.level = level, .axis = axis}, rounds, cost);
    for (int round = 0; round < AXES; round++) {
        cost->latency += 24 * rounds[round].shuffles;
        cost->barriers += rounds[round].barriers;
        blocking->round_bytes = max_int(blocking->round_bytes, rounds[round].bytes);
    }
}

// Misaligned rows would be stored a cell at a time with gaps between the lanes, so a warp reorders them first.
static int staged_bytes(const struct problem *problem, const struct blocking *blocking) {
    int patch = blocking->shape.patch[AXIS_X], lanes = blocking->shape.team[AXIS_X], bytes = 0;
    if (problem->plan->target.family != FAMILY_CUDA || blocking->shape.schedule == SCHEDULE_RESIDENT ||
        blocking->grain >= min_int(patch, 4) || (lanes % WARP && WARP % lanes))
        return 0;
    EACH(field, problem->chain->fields) {
        if (field->after) bytes = max_int(bytes, patch * (int)gstep_type_size(field->after->type));
    }
    return (int)round_up(bytes, SHARED_VECTOR_BYTES);
}

bool plan_team(const struct problem *problem, struct blocking *blocking, int stream_axis, struct team_cost *cost) {
    const struct target *target = &problem->plan->target;
    const struct shape *shape = &blocking->shape;
    int size = (stream_axis < 0 ? shape->team[AXIS_Z] : 1) * shape->team[AXIS_Y] * shape->team[AXIS_X];
    bool is_warp = target->family == FAMILY_CUDA && size == WARP;
    blocking->team_size = size;
    blocking->threads = !is_warp ? size : problem->threads ? problem->threads : WARP_TEAMS_PER_BLOCK * WARP;
    if (size % WARP || blocking->threads > target->block_threads ||
        (problem->threads && blocking->threads != problem->threads) ||
        (problem->chain->folds_rows && WARP % shape->team[AXIS_X]))
        return false;
    blocking->grain = grain_of(problem, shape->patch[AXIS_X]);
    blocking->round_bytes = blocking->early_bytes = 0;
    blocking->staged_bytes = staged_bytes(problem, blocking);

    *cost = (struct team_cost){.instructions = (double)volume(shape->patch) * problem->chain->work};
    for (int level = 0; level < problem->chain->levels.count; level++)
        plan_level(problem, blocking, stream_axis, level, cost);
    return true;
}

bool tile_team(const struct problem *problem, struct blocking *blocking, int stream_axis) {
    for (int axis = 0; axis < AXES; axis++) {
        int64_t extent = (int64_t)blocking->shape.patch[axis] * blocking->shape.team[axis];
        if (axis != stream_axis &&
            !tile_by_extent(problem, blocking, axis, extent, axis == AXIS_X ? blocking->grain : 1))
            return false;
    }
    // Trades use two areas in turn, so that a fast thread cannot overwrite what a slow one has yet to read.
    int64_t traded = 2 * (blocking->round_bytes + (int64_t)blocking->early_bytes * blocking->shape.depth);
    blocking->scratch_bytes = (traded + blocking->staged_bytes) * blocking->threads;
    return blocking->scratch_bytes <= problem->plan->target.shared_bytes - STATE_ALLOWANCE_BYTES;
}

int blocks_that_fit(const struct problem *problem, const struct blocking *blocking, int registers) {
    const struct target *target = &problem->plan->target;
    registers += registers * problem->spill_retries / 8;
    // A forced shape may spill, but a CPU's OpenCL driver keeps a whole team's values on one thread's stack.
    bool is_forced = problem->forced.patch[AXIS_X] && problem->forced.depth &&
                     (int64_t)registers * blocking->threads <= (int64_t)MOST_OVERFILLING * target->registers;
    if (registers > MOST_REGISTERS) return is_forced;
    int64_t by_registers = target->registers / (round_up(registers, 8) * blocking->threads);
    int64_t by_memory = target->shared_bytes / (blocking->scratch_bytes + STATE_ALLOWANCE_BYTES);
    return (int)max_i64(min_i64(min_i64(by_registers, by_memory), target->resident_threads / blocking->threads),
                        is_forced);
}

void hold_whole_rows(const struct chain *chain, struct shape_search *search) {
    if (chain->folds_rows) search->choices[AXIS_X] = CHOICES(1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40);
}

const char *why_no_team(const struct problem *problem) {
    if (problem->chain->folds_rows)
        return "a row that it reduces must fit in the registers of one warp, halos included";
    if (!problem->forced.team[AXIS_X]) return "no tile that fits in a block's registers is wider than its halo";
    return "its tile must be wider than its halo, and its team whole warps whose cells fit in a block; with a "
           "reduction or several loops, 256 threads or one CUDA warp";
}

static bool follows_parameters(struct plan *plan, const struct node *setting) {
    struct walk walk = {.arena = &plan->arena};
    walk_add(&walk, setting);
    EACH(node, walk.order) {
        if ((*node)->op == OP_PARAMETER) return true;
    }
    return false;
}

// Patches start on multiples of some power of two, so a thin wall always falls on the same few of their columns.
static int find_edge_columns(const struct problem *problem, const struct blocking *blocking) {
    enum { ALL_COLUMNS = 0xFFFF };
    const struct chain *chain = problem->chain;
    const struct tiling *tiling = &blocking->tilings[AXIS_X];
    int64_t steps = 16 | blocking->shape.patch[AXIS_X] | tiling->origin | (tiling->count > 1 ? tiling->stride : 0),
            period = steps & -steps;
    int columns = 0;
    EACH(item, chain->masks) {
        const struct node *mask = *item;
        if (mask->index != AXIS_X) continue;
        if (problem->plan->module->periodic[AXIS_X] || follows_parameters(problem->plan, mask->args[0]))
            return ALL_COLUMNS;
        int64_t bound = evaluate_integer(problem->evaluator, mask->args[0]) - mask->offset[AXIS_X];
        int64_t first = mask->op == OP_BELOW && !mask->usual ? chain->margin.low[AXIS_X] : bound;
        int64_t end = mask->op == OP_AT ? bound + 1
                      : mask->usual     ? problem->plan->sizes[AXIS_X] + chain->margin.high[AXIS_X]
                                        : bound;
        for (int64_t x = first; x < min_i64(end, first + period); x++)
            for (int64_t column = x & (period - 1); column < 16; column += period) columns |= 1 << column;
    }
    return columns;
}

void finish_team(const struct problem *problem, struct blocking *blocking, int stream_axis) {
    struct problem final = *problem;
    final.keeps_exchanges = true;
    plan_team(&final, blocking, stream_axis, &(struct team_cost){});
    blocking->edge_columns = find_edge_columns(problem, blocking);
}
