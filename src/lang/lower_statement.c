// Statements: they become segments and loops.
#include "lang/lowering.h"

enum place { IN_INIT, IN_STEP, IN_REPEAT, IN_FOR };

static void lower_block(struct lowering *l, const struct syntax *block, enum place place);

/* Segments and loops */

static void open_segment(struct lowering *l) {
    struct arena *arena = &l->module->arena;
    struct segment *segment = NEW(arena, struct segment, 1);
    if (!segment || !PUSH(arena, l->module->segments, segment)) return;
    *segment = (struct segment){.number = l->module->segments.count, .loop = l->loop};
    PUSH(arena, l->loop->body, (struct statement){.segment = segment});
    l->segment = segment;
}

static void close_segment(struct lowering *l) {
    for (int variable = 0; variable < l->current.count; variable++) {
        struct assignment last = {variable, l->current.at[variable], l->at};
        if (last.value) PUSH(&l->module->arena, l->segment->assignments, last);
        l->current.at[variable] = nullptr;
    }
}

static struct loop *open_loop(struct lowering *l, const struct node *count) {
    struct loop *loop = NEW(&l->module->arena, struct loop, 1);
    if (!loop) return nullptr;
    *loop = (struct loop){.count = count, .outer = l->loop, .first_segment = l->module->segments.count + 1};
    if (l->loop) PUSH(&l->module->arena, l->loop->body, (struct statement){.loop = loop});
    l->loop = loop;
    open_segment(l);
    return lowering_failed(l) ? nullptr : loop;
}

static void close_loop(struct lowering *l, struct loop *outer) {
    close_segment(l);
    l->loop->last_segment = l->module->segments.count;
    l->loop = outer;
}

static void lower_repeat(struct lowering *l, const struct syntax *repeat) {
    const struct node *count = lower_integer(l, repeat->parts[0], VARIES_BY_RUN, "the count of a `repeat`");
    add_check(l, repeat->parts[0]->token.at, node_binary(l->graph, OP_LESS_EQUAL, integer_node(l, 0), count),
              "the count of a `repeat` is negative\nMake it 0 or more.");
    if (++l->loop_count > MOST_LOOPS)
        lowering_fail(l, repeat,
                      "a program is limited to %d `repeat` loops\nUse `repeat` in place of a `for` around this one.",
                      MOST_LOOPS);
    struct loop *outer = l->loop;
    close_segment(l);
    if (lowering_failed(l) || !open_loop(l, count)) return;
    lower_block(l, repeat->parts[1], IN_REPEAT);
    close_loop(l, outer);
    open_segment(l);
}

/* Assignments */

struct target {
    const struct syntax *syntax, *region; // `region` may be null.
    int variable, items;
};

struct write {
    int variable;
    const struct node *value;
    const struct syntax *target;
};

typedef LIST(struct write) write_list;

static bool find_target(struct lowering *l, const struct syntax *syntax, struct target *target) {
    if (syntax->kind == SYNTAX_NAME) {
        const struct binding *binding = find_binding(l, syntax->token.name);
        const char *name = syntax->token.name->text;
        if (!binding)
            lowering_fail(
                l, syntax,
                "`%s` is not a field or a scalar\nDeclare it as one, or write `let %s = ...` for a temporary.", name,
                name);
        else if (binding->kind != BINDING_VARIABLE || l->module->variables.at[binding->variable].kind == GSTEP_TABLE)
            lowering_fail(l, syntax,
                          "`%s` cannot be written\nOnly fields and scalars change; declare it as one, or give the new "
                          "value a new `let` name.",
                          name);
        else
            *target = (struct target){.variable = binding->variable, .items = binding->items};
    } else if (syntax->kind != SYNTAX_SUBSCRIPT && syntax->kind != SYNTAX_CALL) {
        lowering_fail(l, syntax,
                      "this cannot be written\nA target is a scalar, a field, a region of one, or a position in one.");
    } else if (!find_target(l, syntax->parts[0], target)) {
        return false;
    } else if (target->items && syntax->kind == SYNTAX_SUBSCRIPT) {
        target->variable += lower_item_number(l, syntax, target->items);
        target->items = 0;
    } else if (target->items || target->region || l->module->variables.at[target->variable].kind != GSTEP_FIELD) {
        lowering_fail(
            l, syntax,
            "only a single, whole field has regions and positions\nWrite `u[1:-1] = ...` or `f[q][1:-1] = ...`.");
    } else if (syntax->kind == SYNTAX_SUBSCRIPT && !is_region(syntax)) {
        lowering_fail(l, syntax,
                      "a subscript with no colon is a shift, which cannot be written\nFor one cell, write `u(j, i) = "
                      "...`; for a mask, "
                      "`u = ... if mask else u`.");
    } else {
        target->region = syntax;
    }
    target->syntax = syntax;
    return !lowering_failed(l);
}

const struct node *version_of(struct lowering *l, int variable, const struct node *value) {
    return graph_add(
        l->graph,
        (struct node){
            .op = OP_VERSION, .type = value->type, .index = variable, .segment = l->segment->number, .args = {value}});
}

static const struct node *new_value(struct lowering *l, const struct syntax *assignment, const struct target *target,
                                    struct value value) {
    static const enum token_kind operators[TOKEN_KINDS] = {[TOKEN_PLUS_ASSIGN] = TOKEN_PLUS,
                                                           [TOKEN_MINUS_ASSIGN] = TOKEN_MINUS,
                                                           [TOKEN_STAR_ASSIGN] = TOKEN_STAR,
                                                           [TOKEN_SLASH_ASSIGN] = TOKEN_SLASH};
    struct value old = read_variable(l, target->variable);
    if (operators[assignment->token.kind])
        value = apply_binary(l, assignment, operators[assignment->token.kind], old, value);
    const struct node *node = convert_for_target(l, assignment, value, old.node->type);
    const struct variable *variable = &l->module->variables.at[target->variable];
    if (variable->kind == GSTEP_SCALAR) {
        if (is_cellwise(node))
            lowering_fail(
                l, assignment,
                "the scalar `%s` cannot hold an array\nReduce it, as in `sum(u)`, or read one cell, as in `u(0, 0)`.",
                variable->name);
        return node;
    }
    struct region region = target->region ? lower_region(l, target->region) : whole_grid(l);
    check_reads(l, target->syntax, node, &region);
    return version_of(l, target->variable, node_select(l->graph, region.mask, node, old.node));
}

static bool matches_count(struct lowering *l, const struct syntax *assignment, int count, struct value value) {
    if (assignment->token.kind != TOKEN_ASSIGN)
        lowering_fail(l, assignment, "`%s` takes one target\nWrite a `for` loop, or a plain `=`.",
                      token_spelling(assignment->token.kind));
    if (value.node || value.count != count)
        lowering_fail(l, assignment,
                      "there are %d targets on the left, but %d on the right\nGive a list with one value for each.",
                      count, value.node ? 1 : value.count);
    return !lowering_failed(l);
}

static void gather_writes(struct lowering *l, const struct syntax *assignment, const struct syntax *targets,
                          struct value value, write_list *writes) {
    struct target target = {};
    if (targets->kind == SYNTAX_LIST) {
        if (!matches_count(l, assignment, targets->items.count, value)) return;
        for (int i = 0; i < value.count; i++)
            gather_writes(l, assignment, targets->items.at[i], value.items[i], writes);
    } else if (find_target(l, targets, &target) &&
               (!target.items || matches_count(l, assignment, target.items, value))) {
        for (int i = 0; i < (target.items ? target.items : 1); i++, target.variable++) {
            struct write write = {target.variable,
                                  new_value(l, assignment, &target, target.items ? value.items[i] : value), targets};
            PUSH(l->scratch, *writes, write);
        }
    }
}

void lower_assignment(struct lowering *l, const struct syntax *assignment) {
    write_list writes = {};
    gather_writes(l, assignment, assignment->parts[0], lower_expression(l, assignment->parts[1]), &writes);
    bool written[MOST_VARIABLES] = {};
    EACH(write, writes) {
        if (written[write->variable])
            lowering_fail(l, write->target, "`%s` is written twice in one statement\nUse two statements.",
                          l->module->variables.at[write->variable].name);
        written[write->variable] = true;
        l->current.at[write->variable] = write->value;
        PUSH(&l->module->arena, l->segment->writes,
             (struct assignment){write->variable, write->value, write->target->token.at});
    }
}

/* Records and `until` */

static const struct node *lower_every(struct lowering *l, const struct syntax *every) {
    if (!every) return integer_node(l, 1);
    const struct node *period = lower_integer(l, every, VARIES_BY_RUN, "the number after `every`");
    add_check(l, every->token.at, node_binary(l->graph, OP_LESS, integer_node(l, 0), period),
              "the number after `every` is less than 1\nMake it 1 or more.");
    return period;
}

static void lower_until(struct lowering *l, const struct syntax *until) {
    const struct node *condition = lower_condition(l, until->parts[0]);
    if (is_cellwise(condition))
        lowering_fail(
            l, until->parts[0],
            "`until` needs one condition for the whole grid\nReduce it, as in `all(...)` or `max(...) < tolerance`.");
    struct event event = {condition, lower_every(l, until->parts[1]), -1};
    PUSH(&l->module->arena, l->segment->events, event);
}

// A value that is the same all along an axis, such as a reduction along it, is recorded without that axis.
static void drop_uniform_axes(struct lowering *l, const struct syntax *syntax, const struct node *value,
                              struct region *region) {
    bool dropped = false;
    for (int axis = 0; axis < AXES; axis++) {
        struct slice *slice = &region->slices[axis];
        if (!slice->kept || value->axes >> axis & 1) continue;
        add_check(l, syntax->token.at, node_binary(l->graph, OP_LESS, integer_node(l, 0), slice->count),
                  "the axis `%s` is empty, so there is nothing to record\nUse a larger grid.",
                  l->module->extents.at[axis]);
        slice->count = integer_node(l, 1);
        slice->kept = false;
        dropped = true;
    }
    if (!dropped)
        lowering_fail(l, syntax,
                      "a record takes a scalar, a region or a reduction along axes, and this is a whole array\n"
                      "Reduce it, as in `sum(u)`, pick a cell, as in `u(j, i)`, or give a region, as in `u[:, :]`.");
}

static void lower_record(struct lowering *l, const struct syntax *syntax) {
    const struct syntax *operand = syntax->parts[0];
    const struct node *value = lower_number(l, is_region(operand) ? operand->parts[0] : operand).node;
    struct region region = is_region(operand) ? lower_region(l, operand) : whole_grid(l);
    if (is_cellwise(value) && !is_region(operand)) drop_uniform_axes(l, operand, value, &region);
    check_reads(l, operand, value, &region);
    if (l->module->records.count >= MOST_RECORDS)
        lowering_fail(l, syntax, "a program is limited to %d records\nRecord a region in place of many cells.",
                      MOST_RECORDS);

    struct slice *slices =
        is_region(operand) || is_cellwise(value) ? NEW(&l->module->arena, struct slice, AXES) : nullptr;
    for (int axis = 0; axis < AXES && slices; axis++) slices[axis] = region.slices[axis];
    struct record record = {.type = value->type, .every = lower_every(l, syntax->parts[1]), .slices = slices};
    record.symbol = add_symbol(l, syntax->parts[2], (gstep_symbol){.kind = GSTEP_RECORD});
    PUSH(&l->module->arena, l->segment->events, (struct event){value, record.every, l->module->records.count, slices});
    PUSH(&l->module->arena, l->module->records, record);
}

/* Blocks */

static void lower_for(struct lowering *l, const struct syntax *loop) {
    struct value values = lower_list(l, loop->parts[1]);
    for (int i = 0; i < values.count && lowering_spend(l, loop, 1); i++) {
        const struct binding *mark = l->latest;
        bind_values(l, loop->parts[0], values.items[i], true);
        lower_block(l, loop->parts[2], IN_FOR);
        unbind_after(l, mark);
    }
}

static void lower_statement(struct lowering *l, const struct syntax *statement, enum place place, bool is_last) {
    l->at = statement->token.at;
    switch (statement->kind) {
    case SYNTAX_ASSIGN: lower_assignment(l, statement); break;
    case SYNTAX_LET: bind_values(l, statement->parts[0], lower_expression(l, statement->parts[1]), false); break;
    case SYNTAX_FOR: lower_for(l, statement); break;
    case SYNTAX_REPEAT: lower_repeat(l, statement); break;
    case SYNTAX_UNTIL:
        if (!is_last || (place != IN_STEP && place != IN_REPEAT))
            lowering_fail(l, statement,
                          "`until` cannot stand here\nMake it the last line of `step:` or of a `repeat`.");
        lower_until(l, statement);
        break;
    case SYNTAX_RECORD:
        if (place != IN_STEP)
            lowering_fail(l, statement, "`record` cannot stand here\nPut it directly in `step:`, outside any loop.");
        lower_record(l, statement);
        break;
    default: lowering_fail(l, statement, "`return` belongs in a def\nTo end a run early, use `until`.");
    }
}

static void lower_block(struct lowering *l, const struct syntax *block, enum place place) {
    const struct binding *mark = l->latest;
    l->nesting++;
    for (int i = 0; i < block->items.count && !lowering_failed(l); i++)
        lower_statement(l, block->items.at[i], place, i == block->items.count - 1);
    l->nesting--;
    unbind_after(l, mark);
}

struct loop *open_top_block(struct lowering *l, bool is_init) {
    struct loop *loop = open_loop(l, is_init ? integer_node(l, 1) : nullptr);
    l->in_init = is_init;
    l->current.at[l->draw_counter] = integer_node(l, 0);
    return loop;
}

void close_top_block(struct lowering *l) {
    const struct loop *loop = l->loop;
    l->current.at[l->draw_counter] = nullptr; // Each step counts from 0 again, so the total need not be kept.
    close_loop(l, nullptr);
    l->segment = nullptr;
    if (!lowering_failed(l)) localise(l, loop);
}

struct loop *lower_top_block(struct lowering *l, const struct syntax *block, bool is_init) {
    struct loop *loop = open_top_block(l, is_init);
    if (!loop) return nullptr;
    lower_block(l, block, is_init ? IN_INIT : IN_STEP);
    close_top_block(l);
    return loop;
}

struct value lower_def_body(struct lowering *l, const struct syntax *def) {
    const struct syntax *body = def->parts[1];
    for (int i = 0; i < body->items.count; i++) {
        const struct syntax *line = body->items.at[i];
        if (line->kind != (i == body->items.count - 1 ? SYNTAX_RETURN : SYNTAX_LET))
            return lowering_fail(l, line,
                                 "a def is `let` lines and then one `return`\nName a value with `let`. To change a "
                                 "field, return the value and assign it in `step:`.");
        if (line->kind == SYNTAX_LET) bind_values(l, line->parts[0], lower_expression(l, line->parts[1]), true);
    }
    return lower_expression(l, body->items.at[body->items.count - 1]->parts[0]);
}
