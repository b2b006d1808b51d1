// Gives each stored value a slot, reusing those whose values are dead, and each latched value a state word.
#include "plan/planner.h"

#include <limits.h>

struct allocator {
    struct plan *plan;
    struct route *route;
    struct map last_reads;    // The last pass that reads each node.
    LIST(int) busy_until;     // By slot: the last pass that needs what it holds.
    LIST(int) read_elsewhere; // By slot: the last pass so far that read it at other cells.
};

const struct node *renamed_load(const struct segment *segment, const struct assignment *assignment) {
    const struct node *value = assignment->value, *old = value->op == OP_VERSION ? value->args[0] : nullptr;
    return old && old->op == OP_LOAD && is_cellwise(old) && segment_assignment(segment, old->index) ? old : nullptr;
}

static bool are_alike(const struct slot *a, const struct slot *b) { return a->type == b->type && a->shape == b->shape; }

static int add_slot(struct allocator *a, struct slot slot) {
    struct arena *arena = &a->plan->arena;
    bool added =
        PUSH(arena, a->busy_until, -1) && PUSH(arena, a->read_elsewhere, -1) && PUSH(arena, a->plan->slots, slot);
    return added ? a->plan->slots.count - 1 : 0;
}

// A slot can be overwritten by the last pass that reads it, if each cell there reads only itself.
static bool can_take(const struct allocator *a, int slot, const struct slot *wanted, int pass) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): these lists grow with the slots.
    return are_alike(&a->plan->slots.at[slot], wanted) && a->busy_until.at[slot] <= pass &&
           a->read_elsewhere.at[slot] < pass;
}

static int take_slot(struct allocator *a, const struct node *node, int shape, int pass) {
    struct slot wanted = {node->type, shape, -1};
    int slot = node->op == OP_VERSION && node->index >= 0 ? max_int(a->plan->variable_places[node->index], 0) : 0;
    if (!can_take(a, slot, &wanted, pass)) {
        for (slot = a->plan->slots.count - 1; slot >= 0 && !can_take(a, slot, &wanted, pass);) slot--;
        if (slot < 0) slot = add_slot(a, wanted);
    }
    a->busy_until.at[slot] = max_int(map_number(&a->last_reads, node, -1), pass + 1);
    return slot;
}

int route_slot(const struct plan *plan, const struct route *route, const struct node *node) {
    return node->op == OP_LOAD ? plan->variable_places[node->index] : map_number(&route->slots, node, 0);
}

static void find_lifetimes(struct allocator *a) {
    struct plan *plan = a->plan;
    const struct route *route = a->route;
    EACH(slot, plan->slots) {
        bool is_kept = slot->variable >= 0 && !segment_assignment(route->segment, slot->variable);
        PUSH(&plan->arena, a->busy_until, is_kept ? INT_MAX : -1);
        PUSH(&plan->arena, a->read_elsewhere, -1);
    }
    if (plan->arena.failed) return;
    for (int pass = 0; pass < route->passes.count; pass++) {
        EACH(input, route->passes.at[pass]->inputs) {
            map_set_number(&plan->arena, &a->last_reads, input->node, pass);
            if (input->node->op != OP_LOAD) continue;
            int *busy_until = &a->busy_until.at[route_slot(plan, route, input->node)];
            *busy_until = max_int(*busy_until, pass);
        }
        EACH(output, route->passes.at[pass]->outputs) {
            if (output->kind == OUTPUT_STORE) map_set_number(&plan->arena, &a->route->slots, output->node, 0);
        }
    }
    EACH(assignment, route->segment->assignments) {
        if (!is_cellwise(assignment->value)) continue;
        map_set_number(&plan->arena, &a->last_reads, assignment->value, INT_MAX);
        if (map_has(&route->slots, assignment->value)) continue;
        int renamed = route_slot(plan, route, assignment->value->args[0]);
        a->busy_until.at[renamed] = INT_MAX;
        map_set_number(&plan->arena, &a->route->slots, assignment->value, renamed);
    }
}

static void place_pass(struct allocator *a, struct pass *pass, int number) {
    struct plan *plan = a->plan;
    struct route *route = a->route;
    pass->first_word = plan->state_words;
    node_list latches = pass->latches;
    pass->latches = (node_list){};
    EACH(latch, latches) {
        if (map_has(&route->words, *latch)) continue;
        PUSH(&plan->arena, pass->latches, *latch);
        map_set_number(&plan->arena, &route->words, *latch, plan->state_words);
        plan->state_words += pass->blocking ? pass->blocking->shape.depth : 1;
    }
    EACH(input, pass->inputs) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an input has a slot.
        if (input->elsewhere) a->read_elsewhere.at[route_slot(plan, route, input->node)] = number;
    }
    int reductions = 0;
    EACH(output, pass->outputs) {
        int shape = pass->kind == PASS_ALONG    ? output->node->reduced
                    : pass->kind == PASS_PADDED ? SHAPE_PADDED
                                                : SHAPE_GRID;
        if (output->kind == OUTPUT_STORE)
            map_set_number(&plan->arena, &route->slots, output->node, take_slot(a, output->node, shape, number));
        if (output->kind == OUTPUT_REDUCE)
            map_set_number(&plan->arena, &route->words, output->node, plan->state_words++);
        reductions += output->kind == OUTPUT_REDUCE;
    }
    plan->most_reductions = max_int(plan->most_reductions, reductions);
}

// At the end of a run, buffers that have changed places are copied home, and a cycle needs a spare one for that.
static void ensure_spare(struct allocator *a, struct slot like) {
    EACH(slot, a->plan->slots) {
        if (slot->variable < 0 && are_alike(slot, &like)) return;
    }
    add_slot(a, (struct slot){like.type, like.shape, -1});
}

static void plan_moves(struct allocator *a) {
    struct plan *plan = a->plan;
    struct route *route = a->route;
    bool *emptied = NEW(&plan->arena, bool, plan->slots.count), *filled = NEW(&plan->arena, bool, plan->slots.count);
    if (!emptied || !filled) return;
    EACH(assignment, route->segment->assignments) {
        if (!is_cellwise(assignment->value)) continue;
        struct move move = {plan->variable_places[assignment->variable], route_slot(plan, route, assignment->value)};
        if (move.to == move.from) continue;
        PUSH(&plan->arena, route->moves, move);
        filled[move.to] = emptied[move.from] = true;
    }
    int count = plan->slots.count;
    for (int to = 0; to < count; to++) {
        for (int from = 0; from < count && emptied[to] && !filled[to]; from++) {
            if (!filled[from] || emptied[from] || !are_alike(&plan->slots.at[to], &plan->slots.at[from])) continue;
            PUSH(&plan->arena, route->moves, (struct move){to, from});
            filled[to] = emptied[from] = true;
        }
    }
    for (int slot = 0; slot < count; slot++)
        if (filled[slot]) ensure_spare(a, plan->slots.at[slot]);
}

void assign_record_rows(struct plan *plan, struct route *route, int steps) {
    EACH(event, route->events) {
        if (!event->slices) continue;
        map_set_number(&plan->arena, &route->words, event, plan->state_words);
        plan->state_words += steps;
    }
}

void assign_slots(struct plan *plan, struct route *route) {
    assign_record_rows(plan, route, route->takes_many_steps ? route->passes.at[0]->blocking->shape.depth : 1);
    struct allocator allocator = {.plan = plan, .route = route};
    find_lifetimes(&allocator);
    for (int pass = 0; pass < route->passes.count && !plan->arena.failed; pass++)
        place_pass(&allocator, route->passes.at[pass], pass);
    route->end_word = plan->state_words;
    if (!plan->arena.failed) plan_moves(&allocator);
}
