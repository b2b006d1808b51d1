#include "ranks/local.h"

constexpr int MOST_NODES = 8 * MOST_OPERATIONS;
constexpr int FAR_OUTSIDE = 4 * MOST_REACH;

static bool is_cut(const struct local *local, int axis) {
    return axis >= 0 && axis < AXES && local->cut_axes >> axis & 1;
}

static const struct node *integer(struct local *local, int64_t value) {
    return node_integer(&local->module.graph, GSTEP_I64, value);
}
static const struct node *binary(struct local *local, const struct node *a, enum op op, const struct node *b) {
    return node_binary(&local->module.graph, op, a, b);
}
static const struct node *placed(struct local *local, enum placing placing, int axis) {
    return node_size(&local->module.graph, placing_extent(local->global, placing, axis));
}
static const struct node *held_size(struct local *local, int axis) { return node_size(&local->module.graph, axis); }
static const struct node *whole_size(struct local *local, int axis) {
    return is_cut(local, axis) ? placed(local, WHOLE_SIZE, axis) : held_size(local, axis);
}

static const struct node *folded(struct local *local, const struct node *index, const struct node *size, enum rule low,
                                 enum rule high) {
    return graph_add(
        &local->module.graph,
        (struct node){.op = OP_FOLD, .type = GSTEP_I64, .args = {index, size}, .rules = {(u8)low, (u8)high}});
}

static int add_variable(struct local *local, struct variable variable) {
    struct module *module = &local->module;
    variable.symbol = module->variables.count, variable.item = 0;
    PUSH(&module->arena, module->symbols, (gstep_symbol){variable.name, variable.kind, variable.type});
    PUSH(&module->arena, module->variables, variable);
    return variable.symbol;
}

static int add_holder(struct local *local, gstep_symbol_kind kind, gstep_type type) {
    return add_variable(local, (struct variable){"a temporary", kind, type, .extents = {-1, -1, -1}});
}

static const struct node *load(struct local *local, int variable, gstep_type type, enum variation variation) {
    return graph_add(
        &local->module.graph,
        (struct node){.op = OP_LOAD, .type = type, .index = variable, .segment = 1, .variation = variation});
}

/* Coordinates */

static const struct node *held_index(struct local *local, int axis, int offset) {
    struct node index = {.op = OP_INDEX, .type = GSTEP_I64, .index = axis};
    index.offset[axis] = offset;
    return graph_add(&local->module.graph, index);
}

static const struct node *whole_index(struct local *local, int axis, int offset) {
    const struct node *index = held_index(local, axis, offset);
    if (!is_cut(local, axis)) return index;
    index = binary(local, index, OP_ADD, placed(local, ORIGIN, axis));
    return local->global->periodic[axis] ? folded(local, index, whole_size(local, axis), RULE_PERIODIC, RULE_PERIODIC)
                                         : index;
}

// Between walls a test stays a test, which the planner folds in the interior. Its bound must fit a narrow index.
static const struct node *moved_coordinate(struct local *local, struct node node) {
    int axis = node.index;
    if (node.op == OP_INDEX) return whole_index(local, axis, node.offset[axis]);
    if (local->global->periodic[axis])
        return binary(local, whole_index(local, axis, node.offset[axis]), node.op == OP_AT ? OP_EQUAL : OP_LESS,
                      node.args[0]);
    const struct node *bound = binary(local, node.args[0], OP_SUBTRACT, placed(local, ORIGIN, axis));
    bound =
        binary(local, bound, OP_MINIMUM, binary(local, held_size(local, axis), OP_ADD, integer(local, FAR_OUTSIDE)));
    node.args[0] = binary(local, bound, OP_MAXIMUM, integer(local, -FAR_OUTSIDE));
    return graph_add(&local->module.graph, node);
}

/* Positions */

static bool reads_field(const struct local *local, const struct node *node) {
    return node->op == OP_ELEMENT && variable_of(local->global, node->args[0])->kind == GSTEP_FIELD;
}

// Where the box holds a cell of the whole grid. One that varies by cell has the reader's own index on the cut axes.
static const struct node *held_element(struct local *local, struct node element, const struct node **is_mine) {
    const struct node *rest = element.args[1], *pitch = integer(local, 1), *number = integer(local, 0);
    const struct variable *field = variable_of(&local->module, element.args[0]);
    bool is_one_cell = !is_cellwise(rest);
    *is_mine = node_integer(&local->module.graph, GSTEP_BOOL, 1);
    for (int axis = AXIS_X; axis >= 0; axis--) {
        if (!local->global->extents.at[axis]) continue;
        const struct node *size = binary(local, whole_size(local, axis), OP_MAXIMUM, integer(local, 1));
        const struct node *index = binary(local, rest, OP_REMAINDER, size);
        rest = binary(local, rest, OP_DIVIDE, size);
        if (is_cut(local, axis) && is_one_cell) {
            index = binary(local, index, OP_SUBTRACT, placed(local, ORIGIN, axis));
            *is_mine = binary(local, *is_mine, OP_AND,
                              binary(local, binary(local, placed(local, OWNED_FIRST, axis), OP_LESS_EQUAL, index),
                                     OP_AND, binary(local, index, OP_LESS, placed(local, OWNED_END, axis))));
        }
        if (is_cut(local, axis))
            index = folded(local, is_one_cell ? index : held_index(local, axis, 0), held_size(local, axis),
                           field->sides[axis][LOW].rule, field->sides[axis][HIGH].rule);
        number = binary(local, number, OP_ADD, binary(local, index, OP_MULTIPLY, pitch));
        pitch = binary(local, pitch, OP_MULTIPLY, held_size(local, axis));
    }
    element.args[1] = number;
    return graph_add(&local->module.graph, element);
}

/* Joint values */

bool is_joint(const struct local *local, const struct node *node) {
    if (node->op == OP_REDUCE) return node->reduced & local->cut_axes;
    return local->cut_axes && reads_field(local, node) && !is_cellwise(node);
}

static const struct node *reduce_owned(struct local *local, struct node reduction) {
    struct graph *graph = &local->module.graph;
    const struct node *cells = reduction.args[0], *is_owned = node_integer(graph, GSTEP_BOOL, 1);
    if (cells->op == OP_VERSION && cells->index < 0) cells = cells->args[0];
    for (int axis = 0; axis < AXES; axis++) {
        if (!is_cut(local, axis) || !(reduction.reduced >> axis & 1)) continue;
        const struct node *is_before = node_below(graph, axis, placed(local, OWNED_FIRST, axis), false);
        is_owned = binary(local, binary(local, is_owned, OP_AND, node_unary(graph, OP_NOT, is_before)), OP_AND,
                          node_below(graph, axis, placed(local, OWNED_END, axis), true));
    }
    cells = node_select(graph, is_owned, cells, node_identity(graph, (enum op)reduction.index, cells->type));
    if (reduction.reduced != ALL_AXES)
        cells = graph_add(
            graph, (struct node){.op = OP_VERSION, .type = cells->type, .index = -1, .segment = 1, .args = {cells}});
    reduction.args[0] = cells;
    return graph_add(graph, reduction);
}

// The table has the whole grid's extent along the axes that are left.
static const struct node *read_reduced(struct local *local, const struct joint *joint) {
    const struct node *number = integer(local, 0);
    for (int axis = 0; axis < AXES; axis++) {
        if (joint->node->reduced >> axis & 1) continue;
        const struct node *size = whole_size(local, axis);
        number = binary(local, binary(local, number, OP_MULTIPLY, size), OP_ADD,
                        folded(local, whole_index(local, axis, 0), size, RULE_EDGE, RULE_EDGE));
    }
    gstep_type type = joint->node->type;
    return graph_add(&local->module.graph,
                     (struct node){.op = OP_ELEMENT,
                                   .type = type,
                                   .args = {load(local, joint->holder, type, VARIES_BY_CELL), number}});
}

static const struct node *add_joint(struct rewriter *rewriter, const struct node *node, struct node changed) {
    struct local *local = rewriter->local;
    struct joint *joint = NEW(&local->module.arena, struct joint, 1);
    if (!joint) return node;
    joint->node = node;
    joint->partial =
        node->op == OP_REDUCE ? reduce_owned(local, changed) : held_element(local, changed, &joint->is_mine);
    joint->holder = add_holder(local, is_cellwise(node) ? GSTEP_TABLE : GSTEP_SCALAR, node->type);
    if (joint->is_mine) add_holder(local, GSTEP_SCALAR, GSTEP_BOOL);
    map_set_pointer(&local->module.arena, &rewriter->joints, node, joint);
    return is_cellwise(node) ? read_reduced(local, joint) : load(local, joint->holder, node->type, VARIES_BY_STEP);
}

const struct joint *joint_of(const struct rewriter *rewriter, const struct node *node) {
    return map_pointer(&rewriter->joints, node);
}

/* Rewriting */

static const struct node *rewrite_node(struct rewriter *rewriter, const struct node *node) {
    struct local *local = rewriter->local;
    struct node changed = *node;
    changed.segment = node->op == OP_LOAD || node->op == OP_VERSION || node->op == OP_REDUCE;
    EACH_ARG(arg, node) changed.args[arg - node->args] = map_pointer(&rewriter->rewritten, *arg);
    if (is_joint(local, node)) return add_joint(rewriter, node, changed);
    if (node->op == OP_SIZE) return whole_size(local, node->index);
    if (node->op == OP_STEP && !rewriter->counts_steps)
        return load(local, local->step_holder, GSTEP_I64, VARIES_BY_STEP);
    if (op_is_coordinate(node->op) && is_cut(local, node->index)) return moved_coordinate(local, changed);
    if (reads_field(local, node) && local->copies[node->args[0]->index])
        changed.args[0] = load(local, local->copies[node->args[0]->index], node->type, VARIES_BY_CELL);
    else if (local->cut_axes && reads_field(local, node))
        return held_element(local, changed, &(const struct node *){nullptr});
    if (node->op == OP_SHIFT) return node_shift(&local->module.graph, changed.args[0], node->offset);
    return graph_add(&local->module.graph, changed);
}

const struct node *rewrite(struct rewriter *rewriter, const struct node *node) {
    struct module *module = &rewriter->local->module;
    struct walk *walk = &rewriter->walk;
    walk->arena = &module->arena;
    int done = walk->order.count;
    walk_add(walk, node);
    for (; done < walk->order.count && !graph_failed(&module->graph); done++)
        map_set_pointer(walk->arena, &rewriter->rewritten, walk->order.at[done],
                        rewrite_node(rewriter, walk->order.at[done]));
    return graph_failed(&module->graph) ? node : map_pointer(&rewriter->rewritten, node);
}

static const struct node *shared(struct local *local, int record, int axis, enum share share) {
    return graph_add(&local->module.graph, (struct node){.op = OP_PARAMETER,
                                                         .type = GSTEP_I64,
                                                         .index = share_parameter(local->global, record, axis, share)});
}

const struct slice *recorded_slices(struct rewriter *rewriter, const struct event *event) {
    struct local *local = rewriter->local;
    struct slice *slices = event->slices ? NEW(&local->module.arena, struct slice, AXES) : nullptr;
    for (int axis = 0; axis < AXES && slices; axis++) {
        const struct slice *whole = &event->slices[axis];
        slices[axis] = (struct slice){rewrite(rewriter, whole->start), rewrite(rewriter, whole->stride),
                                      rewrite(rewriter, whole->count), whole->kept};
        if (!is_cut(local, axis)) continue;
        slices[axis].start = shared(local, event->record, axis, SHARE_START);
        if (whole->kept) slices[axis].count = shared(local, event->record, axis, SHARE_COUNT);
    }
    return slices;
}

const struct slice *partial_slices(struct local *local, const struct joint *joint) {
    struct slice *slices = NEW(&local->module.arena, struct slice, AXES);
    const struct node *one = integer(local, 1);
    for (int axis = 0; axis < AXES && slices; axis++) {
        const struct node *first = placed(local, OWNED_FIRST, axis);
        slices[axis] =
            joint->node->reduced >> axis & 1
                ? (struct slice){integer(local, 0), one, one, false}
                : (struct slice){first, one, binary(local, placed(local, OWNED_END, axis), OP_SUBTRACT, first), true};
    }
    return slices;
}

// A periodic axis that is cut no longer wraps: the halo brings the cells from its other end.
static struct variable local_variable(struct rewriter *rewriter, struct variable variable) {
    const struct local *local = rewriter->local;
    for (int axis = 0; axis < AXES && variable.kind != GSTEP_SCALAR; axis++) {
        if (variable.kind == GSTEP_TABLE && is_cut(local, variable.extents[axis]))
            variable.extents[axis] = placing_extent(local->global, WHOLE_SIZE, variable.extents[axis]);
        for (struct side *side = variable.sides[axis]; side < variable.sides[axis] + SIDES; side++) {
            if (side->value) side->value = rewrite(rewriter, side->value);
            if (variable.kind == GSTEP_FIELD && is_cut(local, axis) && side->rule == RULE_PERIODIC)
                side->rule = RULE_NONE;
        }
    }
    return variable;
}

void local_start(struct local *local, const struct module *global, int cut_axes) {
    *local = (struct local){global, cut_axes, {.source = global->source, .real = global->real, .rank = global->rank}};
    struct module *module = &local->module;
    struct arena *arena = &module->arena;
    module->graph = (struct graph){.arena = arena, .limit = MOST_NODES};
    for (int axis = 0; axis < AXES; axis++) module->periodic[axis] = global->periodic[axis] && !is_cut(local, axis);
    for (int extent = 0; extent < placing_extent(global, PLACINGS, 0); extent++)
        PUSH(arena, module->extents, extent < global->extents.count ? global->extents.at[extent] : "a place");
    for (int i = 0; i < share_parameter(global, global->records.count, 0, 0); i++)
        PUSH(arena, module->parameters,
             i < global->parameters.count ? global->parameters.at[i] : (struct parameter){-1, GSTEP_I64});
    struct rewriter rewriter = {local};
    EACH(variable, global->variables) add_variable(local, local_variable(&rewriter, *variable));
    local->copies = NEW(arena, int, global->variables.count);
    for (int i = 0; i < global->variables.count && local->copies; i++)
        if (far_axes(&global->variables.at[i]) & cut_axes)
            local->copies[i] = add_holder(local, GSTEP_TABLE, global->variables.at[i].type);
    local->step_holder = add_holder(local, GSTEP_SCALAR, GSTEP_I64);
}
