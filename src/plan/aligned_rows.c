// A GPU loads several cells at once only from an aligned address, and a CPU twice as fast. If the length of the
// caller's rows does not allow that, a long run works on copies whose rows lie `pitch` cells apart.
//
// On a GPU's periodic axis the gap between two rows holds *ghosts*: the cells after the row's end, then those before
// its start. Tiles can then load across the seam too.
#include "plan/planner.h"

constexpr int LEAST_PASSES = 6;
constexpr int LEAST_CPU_PASSES = 32;
constexpr int LINE_CELLS = 32;
constexpr int MOST_WASTE = 32;

static bool is_on_cpu(const struct plan *plan) { return plan->target.family == FAMILY_CPU; }
static int grain(const struct plan *plan) { return is_on_cpu(plan) ? plan->run : WIDEST_GRAIN; }

static int64_t ghost_cells(const struct plan *plan, const struct pass *pass) {
    if (!pass->blocking || !plan->module->periodic[AXIS_X] || plan_is_resident(plan) || is_on_cpu(plan)) return 0;
    const struct tiling *tiling = &pass->blocking->tilings[AXIS_X];
    return 2 * max_i64(tiling->halo, tiling->extent - tiling->stride - tiling->halo);
}

static int64_t least_pitch(const struct plan *plan) {
    int64_t ghosts = 0;
    EACH(pass, plan->passes) ghosts = max_i64(ghosts, ghost_cells(plan, *pass));
    return round_up(plan->sizes[AXIS_X], grain(plan)) + round_up(ghosts, WIDEST_GRAIN);
}

static struct walk walk_routes(struct plan *plan) {
    struct walk walk = {.arena = &plan->arena, .is_leaf = is_same_all_run};
    EACH(route, plan->routes) route_walk(*route, &walk);
    return walk;
}

// A CPU then has time to spare for slow loads, and copies would cost real memory.
static bool waits_for_memory(const struct plan *plan) {
    return plan->footprint > 2.0 * (double)plan->target.cache_bytes;
}

bool gains_from_aligning(struct plan *plan, int64_t steps) {
    if (plan->sizes[AXIS_X] % grain(plan) == 0 || !plan->cells) return false;
    if (plan->module->rank == 1 && !plan->main) return false; // A plain pass has just one ragged run.
    if (is_on_cpu(plan) && (plan->main || waits_for_memory(plan))) return false; // The wavefront has its own rows.
    if (plan->main && plan->main->grain == plan->main->shape.patch[AXIS_X]) return false; // Its loads are no wider.
    struct walk walk = walk_routes(plan);
    EACH(node, walk.order) { // Positions count the cells of dense rows.
        if ((*node)->op == OP_ELEMENT &&
            ((*node)->args[0]->op != OP_LOAD || variable_of(plan->module, (*node)->args[0])->kind != GSTEP_TABLE))
            return false;
    }
    double passes = 0;
    EACH(pass, plan->passes)
        passes += (double)steps * (*pass)->route->runs / ((*pass)->blocking ? (*pass)->blocking->shape.depth : 1);
    return passes >= (is_on_cpu(plan) ? LEAST_CPU_PASSES : LEAST_PASSES) &&
           3 * least_pitch(plan) <= 4 * plan->sizes[AXIS_X];
}

static struct pass *add_copying(struct plan *plan, enum pass_kind kind, struct route *route) {
    struct pass *pass = NEW(&plan->arena, struct pass, 1);
    if (!pass) return nullptr;
    *pass = (struct pass){.kind = kind, .number = plan->passes.count, .route = route};
    return PUSH(&plan->arena, plan->passes, pass) ? pass : nullptr;
}

static void add_ghosts(struct plan *plan, struct pass *pass) {
    if (!ghost_cells(plan, pass) || !(pass->ghosts = add_copying(plan, PASS_GHOSTS, pass->route))) return;
    EACH(input, pass->inputs) {
        int slot = route_slot(plan, pass->route, input->node);
        PUSH(&plan->arena, pass->ghosts->copies, (struct move){slot, slot});
    }
}

// Each field that the block uses keeps its slot, and the caller's array moves to a new one.
static void add_copies(struct plan *plan) {
    bool *is_read = NEW(&plan->arena, bool, plan->module->variables.count);
    plan->copy_in = add_copying(plan, PASS_COPY_IN, nullptr);
    plan->copy_out = add_copying(plan, PASS_COPY_OUT, nullptr);
    struct walk walk = walk_routes(plan);
    if (plan->arena.failed) return;
    EACH(node, walk.order) {
        if ((*node)->op == OP_LOAD) is_read[(*node)->index] = true;
    }
    for (int slot = 0, count = plan->slots.count; slot < count; slot++) {
        struct slot own = plan->slots.at[slot];
        if (!own.callers || own.callers->kind != GSTEP_FIELD) continue;
        bool is_written = module_writes(plan->module, plan->block, own.variable);
        if (!is_written && !is_read[own.variable]) continue;
        PUSH(&plan->arena, plan->copy_in->copies, (struct move){slot, plan->slots.count});
        if (is_written) PUSH(&plan->arena, plan->copy_out->copies, (struct move){plan->slots.count, slot});
        plan->slots.at[slot].callers = nullptr;
        PUSH(&plan->arena, plan->slots, (struct slot){own.type, SHAPE_GRID, -1, own.callers});
    }
}

void align_rows(struct plan *plan) {
    int64_t least = least_pitch(plan), multiple = LINE_CELLS;
    while (round_up(least, multiple) - least > least / MOST_WASTE) multiple /= 2;
    plan->pitch = round_up(least, multiple);
    if (plan_is_resident(plan)) return; // Only its mailboxes have the pitch.
    for (int i = 0, count = plan->passes.count; i < count; i++) add_ghosts(plan, plan->passes.at[i]);
    add_copies(plan);
}
