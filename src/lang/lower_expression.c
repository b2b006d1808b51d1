// Expressions: names, lists, operators and calls of defs.
#include "lang/lowering.h"

#include <math.h>
#include <string.h>

typedef LIST(struct value) value_list;

struct value require_number(struct lowering *l, const struct syntax *where, struct value value) {
    if (!value.node)
        return lowering_fail(
            l, where, "a list cannot be used as a number\nTake an item, as in `f[0]`, or write `[... for a in f]`.");
    if (value.node->op == OP_LOAD && variable_of(l->module, value.node)->kind == GSTEP_TABLE) {
        const char *name = variable_of(l->module, value.node)->name;
        return lowering_fail(l, where, "the table `%s` can only be read at a position\nWrite `%s(i)`.", name, name);
    }
    return value;
}

struct value lower_number(struct lowering *l, const struct syntax *syntax) {
    return require_number(l, syntax, lower_expression(l, syntax));
}

struct value lower_list(struct lowering *l, const struct syntax *syntax) {
    struct value list = lower_expression(l, syntax);
    if (!list.node) return list;
    lowering_fail(l, syntax,
                  "`for` needs a list\nWrite `range(n)` or `[a, b]`; for a count that is a parameter, use `repeat`.");
    return (struct value){};
}

const struct node *lower_condition(struct lowering *l, const struct syntax *syntax) {
    const struct node *condition = lower_number(l, syntax).node;
    if (condition->type == GSTEP_BOOL) return condition;
    lowering_fail(l, syntax, "a condition must be a bool\nCompare the value, as in `a != 0`.");
    return node_integer(l->graph, GSTEP_BOOL, 0);
}

const struct node *lower_integer(struct lowering *l, const struct syntax *syntax, enum variation most,
                                 const char *what) {
    const struct node *node = lower_number(l, syntax).node;
    if (is_float(node->type))
        return lowering_fail(l, syntax, "%s must be an integer\nDivide with `//`, or cast with `i32(...)`.", what).node;
    if (node->variation > most && most == VARIES_NEVER)
        return lowering_fail(l, syntax,
                             "%s must be a constant\nBuild it from literals and `for` variables. For a computed cell, "
                             "write `u(j, i)`; for a computed count, `repeat n:`.",
                             what)
            .node;
    if (node->variation > most)
        return lowering_fail(l, syntax, "%s cannot change during a run\nBuild it from literals, parameters and sizes.",
                             what)
            .node;
    return node_cast(l->graph, GSTEP_I64, node);
}

int lower_item_number(struct lowering *l, const struct syntax *subscript, int count) {
    if (subscript->items.count != 1 || is_region(subscript)) {
        lowering_fail(l, subscript,
                      "a list takes one index, and has no shifts or regions\nPick an item first, as in `f[q][-1, 0]`.");
        return -1;
    }
    int64_t number = constant_integer(lower_integer(l, subscript->items.at[0], VARIES_NEVER, "a list's index"));
    if (number < 0 || number >= count)
        lowering_fail(l, subscript->items.at[0], "a list of %d has no item %lld\nItems count from 0.", count,
                      (long long)number);
    return lowering_failed(l) ? -1 : (int)number;
}

struct value read_variable(struct lowering *l, int number) {
    const struct variable *variable = &l->module->variables.at[number];
    const struct node *node = l->current.at[number];
    if (!node)
        node = graph_add(l->graph,
                         (struct node){.op = OP_LOAD,
                                       .type = variable->type,
                                       .index = number,
                                       .segment = variable->kind == GSTEP_TABLE ? 0 : l->segment->number,
                                       .variation = variable->kind == GSTEP_SCALAR ? VARIES_BY_STEP : VARIES_BY_CELL});
    return (struct value){.node = node, .plain = variable->kind == GSTEP_SCALAR};
}

static struct value fail_outside_block(struct lowering *l, const struct syntax *name) {
    return lowering_fail(l, name,
                         "`%s` has a value only inside `init:` and `step:`\nMove this line there, or make it a `def`.",
                         name->token.name->text);
}

static struct value lower_name(struct lowering *l, const struct syntax *name) {
    const char *text = name->token.name->text;
    const struct binding *binding = find_binding(l, name->token.name);
    if (!binding) {
        if (strcmp(text, "pi") == 0) return plain_value(node_float(l->graph, GSTEP_F64, M_PI));
        if (strcmp(text, "inf") == 0) return plain_value(node_float(l->graph, GSTEP_F64, INFINITY));
        if (strcmp(text, "step") != 0) return fail_unknown_name(l, name);
        return l->segment ? plain_value(graph_add(l->graph, (struct node){.op = OP_STEP, .type = GSTEP_I64}))
                          : fail_outside_block(l, name);
    }
    if (binding->kind == BINDING_VALUE) return binding->value;
    if (binding->kind == BINDING_DEF)
        return lowering_fail(l, name, "`%s` is a def\nCall it, as in `%s(...)`.", text, text);
    if (!l->segment) return fail_outside_block(l, name);
    if (!binding->items) return read_variable(l, binding->variable);
    struct value *items =
        lowering_spend(l, name, binding->items) ? NEW(l->scratch, struct value, binding->items) : nullptr;
    for (int i = 0; items && i < binding->items; i++) items[i] = read_variable(l, binding->variable + i);
    return (struct value){.items = items, .count = items ? binding->items : 0};
}

static struct value lower_literal(struct lowering *l, const struct syntax *literal, bool negated) {
    struct token token = literal->token;
    if (token.kind == TOKEN_FLOAT) return plain_value(node_float(l->graph, GSTEP_F64, token.number.as_f64));
    if (token.kind != TOKEN_INTEGER) return plain_value(node_integer(l->graph, GSTEP_BOOL, token.kind == TOKEN_TRUE));
    if (token.number.as_i64 < 0 && !negated)
        return lowering_fail(l, literal, "this integer does not fit in i64\nAdd a decimal point to make it a float.");
    return plain_value(integer_node(l, token.number.as_i64));
}

static void append(struct lowering *l, value_list *list, struct value item) {
    item.factors[0] = nullptr;
    PUSH(l->scratch, *list, item);
}

static void expand_clauses(struct lowering *l, const struct syntax *comprehension, int first, value_list *list) {
    if (first == comprehension->items.count) {
        append(l, list, lower_expression(l, comprehension->parts[0]));
        return;
    }
    const struct syntax *clause = comprehension->items.at[first];
    l->nesting++;
    if (clause->kind == SYNTAX_FOR) {
        struct value values = lower_list(l, clause->parts[1]);
        for (int i = 0; i < values.count && lowering_spend(l, clause, 1); i++) {
            const struct binding *mark = l->latest;
            bind_values(l, clause->parts[0], values.items[i], true);
            expand_clauses(l, comprehension, first + 1, list);
            unbind_after(l, mark);
        }
    } else {
        const struct node *condition = lower_condition(l, clause);
        if (!is_constant(condition))
            lowering_fail(
                l, clause,
                "a list's filter must be a constant\nTo choose by cell, write `[a if condition else 0 for ...]`.");
        if (condition->value.as_b8) expand_clauses(l, comprehension, first + 1, list);
    }
    l->nesting--;
}

static struct value lower_list_display(struct lowering *l, const struct syntax *syntax) {
    value_list list = {};
    if (syntax->kind == SYNTAX_COMPREHENSION)
        expand_clauses(l, syntax, 0, &list);
    else
        EACH(item, syntax->items) append(l, &list, lower_expression(l, *item));
    return (struct value){.items = list.at, .count = list.count};
}

// `False and ...` and `True or ...` are constants, and drop the rest.
static bool decides(enum token_kind op, struct value left) {
    if (op != TOKEN_AND && op != TOKEN_OR) return false;
    return left.node && is_constant(left.node) && left.node->type == GSTEP_BOOL &&
           left.node->value.as_b8 == (op == TOKEN_OR);
}

static struct value lower_chain(struct lowering *l, const struct syntax *chain) {
    struct value result = lower_expression(l, chain->parts[0]);
    EACH(link, chain->items) {
        if (lowering_failed(l) || decides((*link)->token.kind, result)) break;
        result = apply_binary(l, *link, (*link)->token.kind, result, lower_expression(l, (*link)->parts[0]));
    }
    return result;
}

static struct value lower_comparison(struct lowering *l, const struct syntax *comparison) {
    struct value left = lower_expression(l, comparison->parts[0]),
                 result = plain_value(node_integer(l->graph, GSTEP_BOOL, 1));
    EACH(link, comparison->items) {
        struct value right = lower_expression(l, (*link)->parts[0]);
        result = apply_binary(l, *link, TOKEN_AND, result, apply_binary(l, *link, (*link)->token.kind, left, right));
        left = right;
    }
    return result;
}

static struct value lower_conditional(struct lowering *l, const struct syntax *conditional) {
    const struct node *condition = lower_condition(l, conditional->parts[1]);
    if (is_constant(condition)) {
        struct value chosen = lower_expression(l, conditional->parts[condition->value.as_b8 ? 0 : 2]);
        chosen.factors[0] = nullptr;
        return chosen;
    }
    struct value first = lower_expression(l, conditional->parts[0]);
    return apply_select(l, conditional, condition, first, lower_expression(l, conditional->parts[2]));
}

static struct value call_def(struct lowering *l, const struct syntax *call, const struct binding *binding) {
    const struct syntax *def = binding->def;
    if (call->items.count != def->items.count)
        return lowering_fail(l, call, "`%s` takes %d argument%s, not %d\nSee its def on line %d.", binding->name->text,
                             def->items.count, def->items.count == 1 ? "" : "s", call->items.count,
                             source_line(&l->tree->source, def->token.at));
    struct value arguments = lower_list_display(l, call);
    const struct binding *mark = l->latest;
    int outer_frame = l->frame, outer_visible = l->visible;
    l->frame = ++l->frame_count;
    l->visible = binding->order - 1;
    for (int i = 0; i < arguments.count; i++) bind_values(l, def->items.at[i], arguments.items[i], true);
    struct value result = lower_def_body(l, def);
    result.factors[0] = nullptr;
    unbind_after(l, mark);
    l->frame = outer_frame;
    l->visible = outer_visible;
    return result;
}

static struct value lower_call(struct lowering *l, const struct syntax *call) {
    const struct syntax *callee = call->parts[0];
    if (callee->kind == SYNTAX_NAME) {
        const struct binding *binding = find_binding(l, callee->token.name);
        if (binding && binding->kind == BINDING_DEF) return call_def(l, call, binding);
        if (!binding && is_builtin(callee->token.name->text)) return lower_builtin(l, call);
    }
    return lower_position(l, call, lower_expression(l, callee));
}

static struct value lower_subscript(struct lowering *l, const struct syntax *subscript) {
    const struct syntax *base = subscript->parts[0];
    const struct binding *fields =
        base->kind == SYNTAX_NAME && l->segment ? find_binding(l, base->token.name) : nullptr;
    if (fields && fields->items) { // Reading the whole list for one item would make loops over it quadratic.
        int item = lower_item_number(l, subscript, fields->items);
        return item < 0 ? plain_value(integer_node(l, 1)) : read_variable(l, fields->variable + item);
    }
    struct value value = lower_expression(l, base);
    if (value.node) return lower_shift(l, subscript, require_number(l, subscript, value));
    int item = lower_item_number(l, subscript, value.count);
    return item < 0 || !value.items ? plain_value(integer_node(l, 1)) : value.items[item];
}

static struct value lower_unary(struct lowering *l, const struct syntax *unary) {
    const struct syntax *operand = unary->parts[0];
    bool negated_literal = unary->token.kind == TOKEN_MINUS && operand->kind == SYNTAX_LITERAL;
    return apply_unary(l, unary, unary->token.kind,
                       negated_literal ? lower_literal(l, operand, true) : lower_number(l, operand));
}

struct value lower_expression(struct lowering *l, const struct syntax *syntax) {
    static struct value (*const lowerers[])(struct lowering *, const struct syntax *) = {
        [SYNTAX_NAME] = lower_name,
        [SYNTAX_UNARY] = lower_unary,
        [SYNTAX_CHAIN] = lower_chain,
        [SYNTAX_COMPARISON] = lower_comparison,
        [SYNTAX_CONDITIONAL] = lower_conditional,
        [SYNTAX_CALL] = lower_call,
        [SYNTAX_SUBSCRIPT] = lower_subscript,
        [SYNTAX_LIST] = lower_list_display,
        [SYNTAX_COMPREHENSION] = lower_list_display,
    };
    if (!lowering_spend(l, syntax, 1) || l->nesting >= MOST_NESTING)
        return lowering_fail(l, syntax,
                             "expressions and defs are nested more than %d levels deep\nName some parts with `let`.",
                             MOST_NESTING);
    l->nesting++;
    struct value value =
        syntax->kind == SYNTAX_LITERAL ? lower_literal(l, syntax, false) : lowerers[syntax->kind](l, syntax);
    l->nesting--;
    return value;
}
