// A `let` can outlive its segment. Here what a segment needs from earlier ones is put in variables.
#include "lang/lowering.h"

struct localiser {
    struct lowering *lowering;
    struct segment *segment;
    struct map *captured; // From a node to the hidden variable that holds it.
};

static bool is_foreign(const struct node *node, const struct segment *segment) {
    return node->segment && node->segment != segment->number;
}

// A value that can only be passed on whole.
static bool is_foreign_source(const struct node *node, const void *segment) {
    return is_foreign(node, segment) && (!is_cellwise(node) || is_field_value(node) || node->op == OP_REDUCE);
}

// Whether the variable that `node` is a value of still holds it whenever the segment starts.
static bool is_still_held(const struct module *module, const struct node *node, const struct segment *segment) {
    if (node->op != OP_LOAD && node->op != OP_VERSION) return false;
    const struct assignment *last = segment_assignment(module->segments.at[node->segment - 1], node->index);
    if (last ? last->value != node : node->op != OP_LOAD) return false;
    struct loop between = {.first_segment = node->segment + 1, .last_segment = segment->number - 1};
    for (const struct loop *loop = segment->loop; loop->first_segment > node->segment; loop = loop->outer)
        between.last_segment = loop->last_segment;
    return !module_writes(module, &between, node->index);
}

static int add_holder(struct lowering *l, const struct node *node) {
    struct module *module = l->module;
    struct variable holder = {
        .kind = is_cellwise(node) ? GSTEP_FIELD : GSTEP_SCALAR, .type = node->type, .rank = module->rank};
    for (int axis = 0; axis < AXES; axis++) {
        holder.extents[axis] = module->extents.at[axis] ? axis : -1;
        // A reduction repeats along the reduced axes, outside the grid too.
        bool repeats = node->op == OP_REDUCE && module->extents.at[axis] && node->reduced >> axis & 1;
        holder.sides[axis][LOW].rule = holder.sides[axis][HIGH].rule = module->periodic[axis] ? RULE_PERIODIC
                                                                       : repeats              ? RULE_EDGE
                                                                                              : RULE_NONE;
    }
    if (is_field_value(node)) holder = *variable_of(module, node);
    holder.name = "a temporary";
    holder.symbol = -1;
    int variable = add_variable(l, holder);

    struct assignment assignment = {variable, node, l->at};
    if (is_cellwise(node))
        assignment.value = graph_add(
            l->graph,
            (struct node){
                .op = OP_VERSION, .type = node->type, .index = variable, .segment = node->segment, .args = {node}});
    PUSH(&module->arena, module->segments.at[node->segment - 1]->assignments, assignment);
    return variable;
}

static const struct node *capture(const struct localiser *localiser, const struct node *node) {
    struct lowering *l = localiser->lowering;
    int variable =
        is_still_held(l->module, node, localiser->segment) ? node->index : map_number(localiser->captured, node, -1);
    if (variable < 0) {
        variable = add_holder(l, node);
        map_set_number(l->scratch, localiser->captured, node, variable);
    }
    return graph_add(l->graph, (struct node){.op = OP_LOAD,
                                             .type = node->type,
                                             .index = variable,
                                             .segment = localiser->segment->number,
                                             .variation = is_cellwise(node) ? VARIES_BY_CELL : VARIES_BY_STEP});
}

enum use { USED = 1, USED_SHIFTED = 2 };

// A temporary that is read only inside the grid is computed once and stored, so that a loop does not redo it.
// One that is shifted may be read outside the grid, so it is recomputed from the fields that it was made of.
static bool is_passed_whole(const struct localiser *localiser, const struct node *node, int use) {
    bool worth_storing = is_foreign(node, localiser->segment) && !(use & USED_SHIFTED) && node->op != OP_SHIFT;
    return worth_storing || is_foreign_source(node, localiser->segment);
}

static void mark_roots(const struct segment *segment, const struct walk *walk, int *uses) {
    EACH(assignment, segment->assignments) uses[walk_place(walk, assignment->value)] = USED;
    EACH(write, segment->writes) uses[walk_place(walk, write->value)] = USED;
    EACH(event, segment->events) uses[walk_place(walk, event->value)] = USED;
}

static void localise_segment(const struct localiser *localiser, struct arena *arena) {
    struct segment *segment = localiser->segment;
    struct walk walk = {.arena = arena, .is_leaf = is_foreign_source, .context = segment};
    segment_walk(segment, &walk);
    EACH(write, segment->writes) walk_add(&walk, write->value);
    int *uses = NEW(arena, int, walk.order.count);
    if (!uses) return;
    mark_roots(segment, &walk, uses);
    for (int i = walk.order.count - 1; i >= 0; i--) {
        const struct node *node = walk.order.at[i];
        if (!uses[i] || is_passed_whole(localiser, node, uses[i])) continue;
        int use = node->op == OP_SHIFT                              ? USED_SHIFTED
                  : node->op == OP_VERSION || node->op == OP_REDUCE ? USED
                                                                    : uses[i];
        EACH_ARG(arg, node) uses[walk_place(&walk, *arg)] |= use;
    }

    struct map local = {};
    for (int i = 0; i < walk.order.count && !lowering_failed(localiser->lowering); i++) {
        const struct node *node = walk.order.at[i];
        if (!uses[i]) continue;
        bool whole = is_passed_whole(localiser, node, uses[i]);
        map_set_pointer(arena, &local, node,
                        whole ? capture(localiser, node) : node_substitute(localiser->lowering->graph, node, &local));
    }
    if (arena->failed || lowering_failed(localiser->lowering)) return;
    EACH(assignment, segment->assignments) assignment->value = map_pointer(&local, assignment->value);
    EACH(write, segment->writes) write->value = map_pointer(&local, write->value);
    EACH(event, segment->events) event->value = map_pointer(&local, event->value);
}

// Last to first, because what a segment passes on may itself need still earlier ones.
void localise(struct lowering *l, const struct loop *block) {
    struct map captured = {};
    for (int number = block->last_segment; number > block->first_segment && !lowering_failed(l); number--) {
        struct arena arena = {};
        localise_segment(&(struct localiser){l, l->module->segments.at[number - 1], &captured}, &arena);
        l->scratch->failed |= arena.failed;
        arena_free(&arena);
    }
}
