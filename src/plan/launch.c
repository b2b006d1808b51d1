// How passes are spread over threads, and the arguments that tell the kernel so.
#include "plan/planner.h"

#include <math.h>

// These fix the order of sums, so they depend on the grid and the device, and on nothing else.
constexpr int CELLS_PER_TASK = 4096;
constexpr int MOST_TASKS = 1024;
constexpr int SUMMING_BLOCKS_PER_PROCESSOR = 4;
constexpr int GPU_RUN = 4;
constexpr int WIDEST_LOAD_BYTES = 16;
constexpr int MOST_THREAD_WORK = 600;
constexpr int PLAIN_BLOCKS_PER_PROCESSOR = 4;
constexpr int MOST_ROWS_PER_THREAD = 4;
constexpr int USUAL_CELL_BYTES = 40; // That a pass reads, in all planes.

static bool is_wide_vector(const struct node *node) { return node->vectorised && gstep_type_size(node->type) == 8; }

// Compilers split plain arithmetic well between two registers, so a little of it need not halve the lanes of the rest.
static int lanes_per_vector(const struct plan *plan, const node_list *nodes) {
    int narrow = 0, wide = 0;
    bool can_split = !plan->wide; // Coordinates then need 64 bits.
    EACH(item, *nodes) {
        const struct node *node = *item;
        bool is_wide = is_wide_vector(node) || (node->vectorised && node->args[0] && is_wide_vector(node->args[0]));
        narrow += node->vectorised && !is_wide, wide += is_wide;
        can_split &= !is_wide || node->op == OP_CONVERT || node->op == OP_INDEX ||
                     (node->op >= OP_NEGATE && node->op <= OP_DIVIDE);
    }
    return plan->target.vector_bytes / (can_split && wide <= narrow ? 4 : 8);
}

// A long step does not need wide loads, and would only take longer to compile with them.
static int cells_per_thread(const struct plan *plan, const node_list *nodes) {
    int work = 0, run = GPU_RUN;
    bool gathers = false;
    EACH(node, *nodes) {
        gathers |= (*node)->op == OP_ELEMENT && is_cellwise(*node) && (*node)->axes >> AXIS_X;
        work += is_cellwise(*node) ? max_int(node_work(*node), 1) : 0;
        if (is_field_value(*node)) run = min_int(run, WIDEST_LOAD_BYTES / (int)gstep_type_size((*node)->type));
    }
    // Nor does a small grid, whose threads would be too few to hide the wait for a gather.
    if (gathers && plan->cells < (int64_t)run * plan->target.processors * plan->target.resident_threads) run = 1;
    bool has_one_row = plan->module->rank == 1;
    EACH(symbol, plan->module->symbols) has_one_row &= symbol->items <= 1;
    while (run > 1 &&
           (run * work > MOST_THREAD_WORK || (!has_one_row && !plan->aligns_rows && plan->sizes[AXIS_X] % run)))
        run /= 2;
    return run;
}

int cells_per_run(struct plan *plan) {
    if (plan->summing) return 1;
    struct walk walk = {.arena = &plan->arena, .is_leaf = is_same_all_run};
    EACH(route, plan->routes) route_walk(*route, &walk);
    return (plan->target.family == FAMILY_CPU ? lanes_per_vector : cells_per_thread)(plan, &walk.order);
}

double cell_pass_seconds(const struct plan *plan, double bytes, int work) {
    const struct target *target = &plan->target;
    double memory = memory_seconds(plan, bytes), cells = (double)plan->cells;
    if (target->family != FAMILY_CPU) {
        double compute = cells * (work + 10) / (SCHEDULERS * WARP * target->processors * target->hertz);
        return GRID_BARRIER_SECONDS + 0.7e-6 + fmax(memory, compute);
    }
    double rows = cells / (double)max_i64(plan->sizes[AXIS_X], 1);
    double alone = (cells / plan->run * (0.6 * work + 1) + rows * (20 + 8.0 * work)) / target->hertz + 0.02e-6;
    return fmax(memory, fmin(alone, alone / target->processors + WAKING_SECONDS));
}

static int64_t run_count(const struct plan *plan, const struct pass *pass) {
    int64_t runs = 1;
    for (int axis = 0; axis < AXES; axis++)
        runs *= ceil_div(plan->sizes[axis] + (pass->kind == PASS_PADDED ? 2 * plan->pad[axis] : 0),
                         axis == AXIS_X ? plan->run : 1);
    return plan->cells ? runs : 0;
}

// The order of its cells must then not depend on what it reads, which changes if a long run stores invariants.
static bool sums_floats(const struct pass *pass) {
    EACH(output, pass->outputs) {
        if (output->kind == OUTPUT_REDUCE && is_float_sum(output->node)) return true;
    }
    return false;
}

// They save loads only under a deep stencil, and must leave the device several rounds of work.
static int64_t rows_per_thread(const struct plan *plan, const struct pass *pass) {
    const struct target *target = &plan->target;
    if (sums_floats(pass)) return 1;
    int64_t rows = min_i64((pass->reach.high[AXIS_Z] - pass->reach.low[AXIS_Z]) / 2, MOST_ROWS_PER_THREAD);
    int64_t rounds = plan->cells / plan->run / ((int64_t)target->processors * target->resident_threads);
    return max_i64(min_i64(min_i64(rounds / 4, rows), plan->sizes[AXIS_Z] / 8), 1);
}

// The planes that a band reads should fill about half of a core's cache.
static int64_t rows_per_band(const struct plan *plan, const struct pass *pass) {
    int64_t planes = pass->reach.high[AXIS_Z] - pass->reach.low[AXIS_Z] + 1, bytes = 1,
            all = max_i64(plan->sizes[AXIS_Y] + 2LL * plan->pad[AXIS_Y], 1);
    if (sums_floats(pass))
        return min_i64(max_i64(plan->target.l2_bytes / 2 / (1 + USUAL_CELL_BYTES * plan->sizes[AXIS_X]), 8), all);
    EACH(input, pass->inputs)
        bytes += (input->elsewhere ? planes : 1) * plan->sizes[AXIS_X] * (int64_t)gstep_type_size(input->node->type);
    int64_t rows = plan->target.l2_bytes / 2 / bytes - (pass->reach.high[AXIS_Y] - pass->reach.low[AXIS_Y]);
    return planes == 1 ? all : min_i64(max_i64(rows, 8), all);
}

static void spread_plain_pass(struct plan *plan, struct pass *pass) {
    bool on_cpu = plan->target.family == FAMILY_CPU, reduces = false;
    int work = 0, bytes = 0;
    EACH(node, pass->body.order) work += is_cellwise(*node) ? max_int(node_work(*node), 1) : 0;
    EACH(input, pass->inputs) bytes += (int)gstep_type_size(input->node->type);
    EACH(output, pass->outputs) {
        bytes += output->kind == OUTPUT_STORE ? (int)gstep_type_size(output->node->type) : 0;
        reduces |= output->kind == OUTPUT_REDUCE;
    }
    if (sums_floats(pass)) pass->tiled = plan->summing;
    pass->seconds =
        cell_pass_seconds(plan, (double)plan->cells * bytes, work) + (reduces && !on_cpu ? GRID_BARRIER_SECONDS : 0);

    int64_t runs = run_count(plan, pass), blocks = on_cpu ? 0 : ceil_div(runs, plan->threads);
    pass->tasks = on_cpu        ? min_i64(ceil_div(runs * plan->run, CELLS_PER_TASK), MOST_TASKS)
                  : pass->tiled ? block_count(pass->tiled)
                                : min_i64(blocks, (int64_t)SUMMING_BLOCKS_PER_PROCESSOR * plan->target.processors);
    if (pass->kind == PASS_ALONG) pass->tasks = max_i64(pass->tasks, 1); // An empty axis still gives a result.
    plan->partials = max_i64(plan->partials, pass->tasks);
    plan->blocks = (int)min_i64(max_i64(plan->blocks, pass->tiled ? pass->tasks : blocks), INT32_MAX);
}

static void spread_blocked_pass(struct plan *plan, struct pass *pass) {
    const struct blocking *blocking = pass->tiled = pass->blocking;
    pass->tasks = tile_count(blocking);
    pass->seconds = blocking->seconds * (double)min_i64(blocking->shape.depth, pass->route->stretch);
    plan->scratch_bytes = max_i64(plan->scratch_bytes, round_up(blocking->scratch_bytes, 128));
    plan->blocks_per_processor = max_int(plan->blocks_per_processor, blocking->blocks_per_processor);
    if (blocking->threads) plan->blocks = (int)min_i64(max_i64(plan->blocks, block_count(blocking)), INT32_MAX);
    if (plan_is_resident(plan)) plan->partials = 2LL * plan->blocks; // Each part comes with its round.
}

static void spread_pass(struct plan *plan, struct pass *pass) {
    if (pass_copies(pass)) { // It makes do with the blocks or threads that the others need.
        pass->tasks = pass->workers = plan->workers;
        return;
    }
    if (pass->kind != PASS_PROBE) (pass->blocking ? spread_blocked_pass : spread_plain_pass)(plan, pass);
    int64_t worth_waking =
        pass->blocking ? pass->tasks : (int64_t)(pass->seconds * plan->target.processors / WAKING_SECONDS / 1.5);
    pass->workers = (int)max_i64(min_i64(min_i64(worth_waking, pass->tasks), plan->target.processors), 1);
    plan->workers = max_int(plan->workers, pass->workers);
    plan->step_seconds += pass->route->runs * (pass->blocking ? pass->blocking->seconds : pass->seconds);
}

// How far beyond the grid the pass may ask for a cell.
static int64_t overhang(const struct plan *plan, const struct pass *pass, int axis) {
    const struct blocking *blocking = pass->blocking;
    if (!blocking)
        return max_i64(-pass->reach.low[axis], pass->reach.high[axis]) + plan->pad[axis] +
               (axis == AXIS_X ? plan->run : 0);
    if (!plan->module->periodic[axis]) return 0;
    const struct tiling *tiling = &blocking->tilings[axis];
    if (blocking->shape.schedule != SCHEDULE_STREAM || axis != AXIS_Z)
        return plan->target.family == FAMILY_CPU ? INT64_MAX : tiling->extent;
    return tiling->extent - tiling->stride + (blocking->shape.depth + 1LL) * blocking->chain->lag + blocking->unroll +
           PREFETCHED_ROWS;
}

static int add_argument(struct plan *plan, int64_t value) {
    PUSH(&plan->arena, plan->arguments, (struct argument){.value = value});
    return plan->arguments.count - 1;
}

static void add_pass_arguments(struct plan *plan, struct pass *pass) {
    pass->argument = add_argument(plan, pass->tasks);
    add_argument(plan, pass->workers);
    add_argument(plan, pass->blocking
                           ? pass->blocking->shape.depth
                           : (plan->target.family == FAMILY_CPU ? rows_per_band : rows_per_thread)(plan, pass));

    if (!pass->tiled) return;
    for (int axis = 0; axis < AXES; axis++) {
        const struct tiling *tiling = &pass->tiled->tilings[axis];
        const int64_t words[TILING_WORDS] = {[TILING_COUNT] = tiling->count,
                                             [TILING_ORIGIN] = tiling->origin,
                                             [TILING_STRIDE] = tiling->stride,
                                             [TILING_EXTENT] = tiling->extent,
                                             [TILING_HALO] = tiling->halo};
        for (int i = 0; i < TILING_WORDS; i++) add_argument(plan, words[i]);
    }
}

// A thread starts all of its loads at once.
static int plain_blocks_that_fit(const struct plan *plan) {
    int registers = 1;
    EACH(pass, plan->passes) {
        int words = 0;
        EACH(node, (*pass)->body.order) {
            if (is_cellwise(*node) && walk_stops_at(&(*pass)->body, *node))
                words += plan->run * words_of((*node)->type);
        }
        registers = max_int(registers, words + 20);
    }
    return min_int(max_int(plan->target.registers / max_int(registers * plan->threads, 1), 2),
                   PLAIN_BLOCKS_PER_PROCESSOR);
}

// A last round of a few tiles would leave most of the device idle, so each round gets the same number.
static int blocks_in_even_rounds(const struct plan *plan) {
    int64_t each = ceil_div(block_count(plan->main), plan->target.processors);
    return plan->target.processors * (int)ceil_div(each, ceil_div(each, plan->main->blocks_per_processor));
}

void plan_launch(struct plan *plan, int spill_retries) {
    for (int axis = 0; axis < AXES; axis++) add_argument(plan, plan->sizes[axis]);
    for (int i = AXES; i < FIXED_ARGUMENTS; i++) add_argument(plan, 0);
    plan->blocks = 1;
    plan->threads = plan->main && plan->main->threads ? plan->main->threads : usual_threads(plan);
    EACH(pass, plan->passes) {
        spread_pass(plan, *pass);
        add_pass_arguments(plan, *pass);
        for (int axis = 0; axis < AXES; axis++)
            plan->short_axes |= (overhang(plan, *pass, axis) >= plan->sizes[axis]) << axis;
    }
    bool is_tiled = plan_shape(plan).schedule == SCHEDULE_TILES && plan->main->threads;
    if (plan->target.family == FAMILY_CUDA && is_tiled && plan->cells)
        plan->blocks = min_int(plan->blocks, blocks_in_even_rounds(plan));
    // Left to itself, CUDA's compiler spills registers to fit more blocks.
    if (!plan->main) plan->blocks_per_processor = max_int(plain_blocks_that_fit(plan) - spill_retries, 1);
    if (plan->target.family != FAMILY_CPU)
        plan->scratch_bytes = max_i64(plan->scratch_bytes, 2 * (int64_t)sizeof(word) * plan->threads);

    int records = plan->block == plan->module->step ? plan->module->records.count : 0;
    plan->record_count = records;
    plan->buffer_count = plan->slots.count + records + 1;
    if (plan->aligns_rows) plan->pitch_argument = add_argument(plan, plan->pitch);
    plan->partials_argument = add_argument(plan, plan->partials);
    plan->buffer_argument = plan->arguments.count;
    for (int i = 0; i < plan->buffer_count; i++) add_argument(plan, 0);
    plan->record_argument = plan->arguments.count;
    for (int i = 0; i < records; i++) add_argument(plan, 0);
    plan->slot_word = plan->state_words;
    plan->state_words += plan->slots.count;
}

int plan_setting_argument(struct plan *plan, const struct node *setting) {
    int argument = map_number(&plan->setting_arguments, setting, plan->arguments.count);
    if (argument == plan->arguments.count && PUSH(&plan->arena, plan->arguments, (struct argument){.setting = setting}))
        map_set_number(&plan->arena, &plan->setting_arguments, setting, argument);
    return argument;
}

int64_t plan_slot_bytes(const struct plan *plan, const struct slot *slot) {
    int64_t bytes = (int64_t)gstep_type_size(slot->type);
    for (int axis = 0; axis < AXES; axis++)
        if (!(slot->shape >> axis & 1))
            bytes *= (axis == AXIS_X && !slot->callers ? plan->pitch : plan->sizes[axis]) +
                     (slot->shape == SHAPE_PADDED ? 2 * plan->pad[axis] : 0);
    return bytes;
}
