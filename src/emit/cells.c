// The plain schedule's passes, and reductions.
#include "emit/emitter.h"

// Above this, each pass is compiled on its own, since compilers slow down on one huge function.
constexpr int MOST_INLINED_PASSES = 24;
constexpr int MOST_INLINED_LOADS = 96;
constexpr int TRUSTED = 7;

const char *identity_text(struct emitter *e, const struct node *reduction) {
    return setting_text(e, node_identity(&e->plan->graph, (enum op)reduction->index, reduction->type));
}

const char *combiner(struct emitter *e, const struct node *reduction) {
    enum op op = (enum op)reduction->index;
    const char *type = scalar_type(e, reduction->type), *name = FORMAT(e, "%d_%s", op, type);
    if (!e->has_combiner[op][reduction->type])
        FILL(&e->out, template_combine, {"T", type}, {"name", name}, {"identity", identity_text(e, reduction)},
             {"combine", operation_text(e, (struct operation){op, reduction->type, false, {"p", "q"}})});
    if (!e->has_combiner[op][reduction->type] && e->on_cpu)
        FILL(&e->out, template_combine_lanes, {"T", type}, {"name", name},
             {"combine", operation_text(e, (struct operation){op, reduction->type, true, {"p", "q"}})});
    e->has_combiner[op][reduction->type] = true;
    return name;
}

struct cell_pass {
    struct emitter *e;
    const struct pass *pass;
    struct scope scope;
    struct text parameters, arguments, setup, loads, body, stores, totals;
    int reductions;
};

static const char *pointer_to(struct cell_pass *c, const struct node *stored, const char *name) {
    const char *type = scalar_type(c->e, stored->type);
    text_line(&c->setup, "GLOBAL %s *%s = SLOT(%s, %d);", type, name, type,
              route_slot(c->e->plan, c->pass->route, stored));
    text_format(&c->parameters, ", GLOBAL %s *%s", type, name);
    text_format(&c->arguments, ", %s", name);
    return name;
}

// `offset` is null for a store, which is always inside.
static const char *view_text(const struct cell_pass *c, const struct node *stored, const int *offset) {
    const struct plan *plan = c->e->plan;
    struct text view = new_text(c->e);
    bool is_read_once = true;
    EACH(input, c->pass->inputs) is_read_once &= input->node != stored || !input->elsewhere;
    text_format(&view, "VIEW(%d, %d", is_read_once, plan->slots.at[route_slot(plan, c->pass->route, stored)].shape);
    for (int axis = 0; axis < AXES; axis++) {
        for (int side = 0; side < SIDES; side++) {
            bool can_leave = offset && (offset[axis] * (side == LOW ? -1 : 1) > 0 || c->pass->kind == PASS_PADDED ||
                                        (axis == AXIS_X && side == HIGH));
            enum rule rule = plan->module->periodic[axis] ? RULE_PERIODIC : RULE_NONE;
            if (can_leave && is_field_value(stored)) rule = variable_of(plan->module, stored)->sides[axis][side].rule;
            text_format(&view, ", %d", can_leave ? (int)rule : TRUSTED);
        }
    }
    text_put(&view, ")");
    return text_string(&view);
}

static void load_once(struct cell_pass *c, const struct node *read, struct map *pointers) {
    struct emitter *e = c->e;
    if (!is_cellwise(read) || !walk_stops_at(&c->pass->body, read) || map_has(&c->scope.names, read)) return;
    const struct node *stored = read->op == OP_SHIFT ? read->args[0] : read;
    if (!map_has(pointers, stored))
        map_set_pointer(e->arena, pointers, stored, pointer_to(c, stored, FORMAT(e, "from%d", pointers->count)));
    int number = c->scope.names.count;
    const char *type = scalar_type(e, read->type), *pointer = map_pointer(pointers, stored);
    text_line(&c->loads, "RUN_OF(%s, in%d);\nLOAD(%s, in%d, %s, %s, %d, %d, %d)", type, number, type, number,
              pointer ? pointer : "", view_text(c, stored, read->offset), read->offset[AXIS_Z], read->offset[AXIS_Y],
              read->offset[AXIS_X]);
    map_set_pointer(e->arena, &c->scope.names, read, read_text(e, read, FORMAT(e, "AT(in%d)", number)));
}

static void emit_loads(struct cell_pass *c) {
    struct map pointers = {};
    EACH(node, c->pass->body.order) {
        if (walk_stops_at(&c->pass->body, *node)) continue;
        EACH_ARG(arg, *node) {
            if (is_neighbourly(*node, arg)) load_once(c, *arg, &pointers);
        }
    }
    EACH(output, c->pass->outputs) load_once(c, output->value, &pointers);
    EACH(input, c->pass->inputs) {
        int ahead[AXES] = {input->elsewhere ? (int)c->pass->reach.high[AXIS_Z] : 0};
        if (map_has(&pointers, input->node))
            text_line(&c->loads, "PREFETCH_RUN(%s, %s, %d)", (const char *)map_pointer(&pointers, input->node),
                      view_text(c, input->node, ahead), ahead[AXIS_Z]);
    }
}

// Keeps the output's value in each cell of the run, since the body may have to be done again.
static const char *keep_output(struct cell_pass *c, const struct output *output) {
    int number = (int)(output - c->pass->outputs.at);
    text_line(&c->loads, "RUN_OF(%s, out%d);", scalar_type(c->e, output->value->type), number);
    text_line(&c->body, "AT(out%d) = %s;", number, lanes_text(&c->scope, output->value));
    return FORMAT(c->e, "out%d", number);
}

static void emit_store(struct cell_pass *c, const struct output *output) {
    const char *values = keep_output(c, output), *pointer = pointer_to(c, output->node, FORMAT(c->e, "%s_to", values));
    text_line(&c->stores, "STORE(%s, %s, %s, %s)", scalar_type(c->e, output->node->type), pointer,
              view_text(c, output->node, nullptr), values);
}

static void emit_reduction(struct cell_pass *c, const struct output *output) {
    struct emitter *e = c->e;
    const struct node *reduction = output->node;
    gstep_type type = reduction->type, cell_type = output->value->type;
    const char *name = combiner(e, reduction), *total = FORMAT(e, "total%d", c->reductions);
    text_line(&c->setup, "%s %s = %s;", lane_type(e, type), total,
              lanes_text(&c->scope, node_identity(&e->plan->graph, (enum op)reduction->index, type)));
    text_format(&c->parameters, ", %s *%s", lane_type(e, type), total);
    text_format(&c->arguments, ", &%s", total);

    const char *value = FORMAT(e, "AT(%s)", keep_output(c, output));
    const char *inside =
        FORMAT(e, "(%s)", operation_text(e, (struct operation){OP_LESS, GSTEP_BOOL, true, {"LANE_X", "SIZE(X)"}}));
    const char *nothing = lanes_text(&c->scope, node_identity(&e->plan->graph, (enum op)reduction->index, cell_type));
    value = FORMAT(e, "(whole && !IS_RAGGED ? %s : %s)", value,
                   operation_text(e, (struct operation){OP_SELECT, cell_type, true, {inside, value, nothing}}));
    if (cell_type != type) value = operation_text(e, (struct operation){OP_CONVERT, type, true, {value}});
    text_line(&c->stores, "EACH_LANE *%s = %s;", total,
              operation_text(
                  e, (struct operation){(enum op)reduction->index, type, true, {FORMAT(e, "(*%s)", total), value}}));

    const char *scalar = scalar_type(e, type);
    text_line(&c->totals, "%s part%d = %s%s(%s%s);", scalar, c->reductions,
              e->on_cpu ? "combine_lanes" : "combine_block", name, e->on_cpu ? "" : "CONTEXT, ", total);
    text_line(&c->totals, "if (THREAD == 0) partials(CONTEXT, %d)[task].as_%s = part%d;", c->reductions, scalar,
              c->reductions);
    c->reductions++;
}

static void emit_record(struct cell_pass *c, const struct output *output) {
    struct emitter *e = c->e;
    const struct recorded cells = {
        FORMAT(e, "if (%s) EACH_CELL_OF_RUN", in_recorded_row_text(e, output->record, "z")),
        {"z", "y", "first + lane"},
        FORMAT(e, "CELL_OF(%s, AT(%s))", scalar_type(e, output->value->type), keep_output(c, output)),
        "0"};
    emit_record_cells(e, c->pass->route, output->record, &cells, &c->stores);
}

static const char *usual_end_text(struct emitter *e, const struct pass *pass) {
    node_list masks = {};
    EACH(node, pass->body.order) {
        if ((*node)->op == OP_AT || (*node)->op == OP_BELOW) PUSH(e->arena, masks, *node);
    }
    return wall_tests_text(
        e, masks,
        "if (axis == $axis) end = least(end, passing_end(CONTEXT, axis, first, $offset, $test, (index_t)$bound));\n");
}

void emit_cell_pass(struct emitter *e, const struct pass *pass) {
    struct text empty = new_text(e);
    struct cell_pass c = {
        e, pass, {e, &c.body, pass->route, INT32_MAX, "", {}}, empty, empty, empty, empty, empty, empty, empty, 0};
    emit_loads(&c);
    // A pass of very many loads would take too long to compile with more forms of its code.
    bool is_small = c.scope.names.count <= MOST_INLINED_LOADS;
    const char *prelude = e->on_cpu ? FORMAT(e, "enum { INLINES_ENDS = %d };\n", is_small) : "";
    const char *tests = e->on_cpu && is_small ? usual_end_text(e, pass) : "";
    struct roots roots = {};
    EACH(output, pass->outputs) PUSH(e->arena, roots.always, output->value);
    emit_nodes(&c.scope, &pass->body, &roots);
    EACH(output, pass->outputs) {
        if (output->kind == OUTPUT_STORE) emit_store(&c, output);
        if (output->kind == OUTPUT_REDUCE) emit_reduction(&c, output);
        if (output->kind == OUTPUT_RECORD) emit_record(&c, output);
    }
    const char *number = number_text(e, pass->number);
    FILL(&e->out, template_cells, {"pass", number}, {"parameters", text_string(&c.parameters)},
         {"loads", FORMAT(e, "%s%s", prelude, text_string(&c.loads))},
         {"attempts", may_be_redone(&e->plan->target, &pass->body) ? "UNTIL_IT_FITS" : ""},
         {"body", text_string(&c.body)}, {"stores", text_string(&c.stores)});
    FILL(&e->out,
         e->on_cpu     ? template_cells_cpu
         : pass->tiled ? template_cells_tiled
                       : template_cells_gpu,
         {"pass", number}, {"team", pass->tiled ? team_constants(e, pass->tiled) : ""}, {"tests", tests},
         {"skips_tests", *tests ? "true" : "false"}, {"patch", patch_text(e, pass->argument)},
         {"storage", e->on_cpu || e->plan->passes.count > MOST_INLINED_PASSES ? "SEPARATE" : "INLINE"},
         {"shape", pass->kind == PASS_PADDED ? "SHAPE_PADDED" : "SHAPE_GRID"},
         {"argument", number_text(e, pass->argument)}, {"before", number_text(e, -pass->reach.low[AXIS_X])},
         {"after", number_text(e, pass->reach.high[AXIS_X])}, {"reduces", c.reductions ? "true" : "false"},
         {"setup", text_string(&c.setup)}, {"arguments", text_string(&c.arguments)},
         {"totals", text_string(&c.totals)});
}

void emit_copying_pass(struct emitter *e, const struct pass *pass) {
    static const char *const patterns[] = {[PASS_COPY_IN] = "COPY_ROWS($T, $to, PITCH, $from, SIZE(X), 0, PITCH)\n",
                                           [PASS_COPY_OUT] = "COPY_ROWS($T, $to, SIZE(X), $from, PITCH, 0, SIZE(X))\n",
                                           [PASS_GHOSTS] = "COPY_ROWS($T, $to, PITCH, $from, PITCH, SIZE(X), PITCH)\n"};
    struct text copies = new_text(e);
    EACH(copy, pass->copies)
        FILL(&copies, patterns[pass->kind], {"T", scalar_type(e, e->plan->slots.at[copy->to].type)},
             {"to", number_text(e, copy->to)}, {"from", number_text(e, copy->from)});
    FILL(&e->out, "INLINE void pass$pass(PARAMETERS$task) {\n    $copies\n}\n\n",
         {"task", e->on_cpu ? ", i64 task" : ""}, {"pass", number_text(e, pass->number)},
         {"copies", text_string(&copies)});
}

void emit_along_pass(struct emitter *e, const struct pass *pass) {
    const struct node *reduction = pass->outputs.at[0].node, *source = reduction->args[0];
    const char *name = combiner(e, reduction), *cells = FORMAT(e, "UNPACK_%s(run)", scalar_type(e, source->type));
    enum op op = (enum op)reduction->index;
    if (source->type != reduction->type)
        cells = operation_text(e, (struct operation){OP_CONVERT, reduction->type, true, {cells}});
    FILL(&e->out, e->on_cpu ? template_along_cpu : template_along_gpu, {"pass", number_text(e, pass->number)},
         {"name", name}, {"shape", number_text(e, reduction->reduced)}, {"argument", number_text(e, pass->argument)},
         {"S", scalar_type(e, source->type)}, {"source", number_text(e, route_slot(e->plan, pass->route, source))},
         {"T", scalar_type(e, reduction->type)}, {"converted", cells},
         {"nothing", setting_text(e, node_identity(&e->plan->graph, op, source->type))},
         {"target", number_text(e, route_slot(e->plan, pass->route, reduction))},
         {"identity", identity_text(e, reduction)});
}
