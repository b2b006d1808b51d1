// Declarations: the grid, arrays and their rules, parameters and scalars.
#include "lang/lowering.h"

#include "support/integers.h"

#include <string.h>

static bool is_named(const struct syntax *syntax, const char *name) {
    return syntax && syntax->kind == SYNTAX_NAME && strcmp(syntax->token.name->text, name) == 0;
}

int add_symbol(struct lowering *l, const struct syntax *name, gstep_symbol symbol) {
    symbol.name = name->token.name->text;
    if (map_has(&l->symbol_names, symbol.name))
        lowering_fail(l, name, "`%s` is already declared\nChoose another name.", symbol.name);
    map_set_number(l->scratch, &l->symbol_names, symbol.name, 0);
    PUSH(&l->module->arena, l->module->symbols, symbol);
    return l->module->symbols.count - 1;
}

/* Axes */

static const struct syntax *rule_of(const struct syntax *arrays, int position) {
    const struct syntax *own = arrays->parts[0]->items.at[position]->parts[0];
    return own ? own : arrays->parts[1];
}

static bool has_valid_axes(struct lowering *l, const struct syntax *type) {
    if (type->items.count > AXES)
        lowering_fail(l, type->items.at[AXES],
                      "an array has at most 3 axes\nUse a list of fields, as in `f[9]`, for one more.");
    return !lowering_failed(l);
}

// The grid is known first, because a later field can make an axis periodic for the earlier ones.
static void find_grid(struct lowering *l) {
    struct module *module = l->module;

    EACH(declaration, l->tree->root->items) {
        const struct syntax *type = (*declaration)->parts[0];
        if ((*declaration)->kind != SYNTAX_FIELD || !has_valid_axes(l, type)) continue;
        if (!module->rank) module->rank = type->items.count;
        for (int position = 0; position < type->items.count; position++) {
            const struct syntax *name = type->items.at[position];
            int axis = grid_axis(l, position);
            for (int other = 0; other < position; other++)
                if (type->items.at[other]->token.name == name->token.name)
                    lowering_fail(l, name, "this axis is named twice\nGive each axis its own name.");
            if (type->items.count == module->rank && !module->extents.at[axis])
                module->extents.at[axis] = name->token.name->text;
            if (type->items.count != module->rank || module->extents.at[axis] != name->token.name->text)
                lowering_fail(l, name,
                              "these axes differ from the first field's\nAll fields name the same axes; an array of "
                              "another shape is a `table`.");
            module->periodic[axis] |= is_named(rule_of(*declaration, position), "periodic");
        }
    }
    if (!module->rank)
        lowering_fail(l, nullptr, "the program declares no field\nStart with a line such as `field u: f32[y, x]`.");
}

// Finds or adds the axis. Its first mention declares its size and, on the grid, its index.
static int declare_axis(struct lowering *l, const struct syntax *axis) {
    const struct name *name = axis->token.name;
    int extent = map_number(&l->axis_extents, name, -1);
    if (extent >= 0) return extent;
    for (extent = 0; extent < AXES && l->module->extents.at[extent] != name->text;) extent++;
    if (extent < AXES) {
        bind(l, axis, (struct binding){.name = name, .value = plain_value(index_node(l, extent))}, false);
    } else {
        extent = l->module->extents.count;
        PUSH(&l->module->arena, l->module->extents, name->text);
    }
    map_set_number(l->scratch, &l->axis_extents, name, extent);
    const char *size_text = arena_format(l->scratch, "n%s", name->text);
    const struct name *size_name = names_find(&l->tree->names, size_text, strlen(size_text));
    if (size_name)
        bind(l, axis, (struct binding){.name = size_name, .value = plain_value(node_size(l->graph, extent))}, false);
    return extent;
}

/* Arrays */

static struct side lower_side(struct lowering *l, const struct syntax *rule, gstep_type type) {
    static const char *const names[] = {
        [RULE_PERIODIC] = "periodic", [RULE_SYMMETRIC] = "symmetric", [RULE_REFLECT] = "reflect", [RULE_EDGE] = "edge"};
    for (enum rule known = RULE_PERIODIC; known <= RULE_EDGE; known++)
        if (is_named(rule, names[known])) return (struct side){known, nullptr};
    if (rule->kind != SYNTAX_CALL || !is_named(rule->parts[0], "constant") || rule->items.count != 1) {
        lowering_fail(
            l, rule,
            "this is not a boundary rule\nThe rules are `periodic`, `symmetric`, `reflect`, `edge` and `constant(v)`.");
        return (struct side){};
    }
    const struct node *value = convert_for_target(l, rule->items.at[0], lower_expression(l, rule->items.at[0]), type);
    if (!is_setting(value))
        lowering_fail(l, rule->items.at[0],
                      "a boundary's value cannot vary\nBuild it from literals, parameters and sizes, or write the wall "
                      "with a region.");
    return (struct side){RULE_CONSTANT, value};
}

void lower_rule(struct lowering *l, const struct syntax *rule, struct variable *variable, int axis) {
    struct side *sides = variable->sides[axis];
    int extent = variable->extents[axis];
    bool periodic = extent < AXES && l->module->periodic[extent];
    if (!rule) {
        sides[LOW].rule = sides[HIGH].rule = periodic ? RULE_PERIODIC : RULE_NONE;
        return;
    }
    bool per_side = rule->kind == SYNTAX_LIST && rule->items.count == SIDES;
    for (int side = 0; side < SIDES; side++)
        sides[side] = lower_side(l, per_side ? rule->items.at[side] : rule, variable->type);
    if (per_side && (sides[LOW].rule == RULE_PERIODIC || sides[HIGH].rule == RULE_PERIODIC))
        lowering_fail(l, rule, "`periodic` holds for both sides of an axis\nWrite it alone, as in `x: periodic`.");
    if (periodic && variable->kind == GSTEP_FIELD && sides[LOW].rule != RULE_PERIODIC)
        lowering_fail(l, rule,
                      "another field makes the axis `%s` periodic, and that holds for every field\nWrite `%s: "
                      "periodic` here too.",
                      l->module->extents.at[extent], l->module->extents.at[extent]);
}

static void declare_array(struct lowering *l, const struct syntax *name, struct variable variable,
                          gstep_type declared_type) {
    int64_t items =
        name->parts[0] ? constant_integer(lower_integer(l, name->parts[0], VARIES_NEVER, "a list's length")) : 0;
    if (name->parts[0] && (items < 1 || items > MOST_VARIABLES))
        lowering_fail(l, name->parts[0], "a list holds 1 to %d arrays\nPut many alike along an axis.", MOST_VARIABLES);
    if (lowering_failed(l)) return;
    bind(l, name,
         (struct binding){.kind = BINDING_VARIABLE,
                          .name = name->token.name,
                          .variable = l->module->variables.count,
                          .items = (int)items},
         false);
    variable.symbol = add_symbol(
        l, name,
        (gstep_symbol){.kind = variable.kind, .type = declared_type, .axes = variable.rank, .items = (int)items});
    for (; variable.item < max_i64(items, 1); variable.item++) {
        variable.name = name->token.name->text;
        if (items) variable.name = arena_format(&l->module->arena, "%s[%d]", variable.name, variable.item);
        add_variable(l, variable);
    }
}

static void declare_arrays(struct lowering *l, const struct syntax *arrays) {
    const struct syntax *type = arrays->parts[0];
    gstep_type declared_type;
    if (!find_type(type->token.name, &declared_type))
        lowering_fail(l, type, "`%s` is not a type\nThe types are real, f32, f64, i32, i64, u8, u32 and bool.",
                      type->token.name->text);
    if (!has_valid_axes(l, type)) return;
    struct variable variable = {.kind = arrays->kind == SYNTAX_FIELD ? GSTEP_FIELD : GSTEP_TABLE,
                                .type = declared_type == GSTEP_REAL ? l->module->real : declared_type,
                                .rank = type->items.count,
                                .extents = {-1, -1, -1}};
    for (int position = 0; position < variable.rank; position++)
        variable.extents[axis_at(variable.rank, position)] = declare_axis(l, type->items.at[position]);
    if (arrays->parts[1])
        lower_side(l,
                   arrays->parts[1]->kind == SYNTAX_LIST && arrays->parts[1]->items.count
                       ? arrays->parts[1]->items.at[0]
                       : arrays->parts[1],
                   variable.type);
    for (int position = 0; position < variable.rank && !lowering_failed(l); position++)
        lower_rule(l, rule_of(arrays, position), &variable, axis_at(variable.rank, position));
    EACH(name, arrays->items) declare_array(l, *name, variable, declared_type);
}

/* Numbers */

static void declare_number(struct lowering *l, const struct syntax *name, gstep_symbol_kind kind) {
    const struct node *first = lower_number(l, name->parts[0]).node;
    if (!is_constant(first) || first->type == GSTEP_BOOL)
        lowering_fail(l, name->parts[0],
                      "a first value must be a constant number\nUse `let` for a value that follows parameters, and 0 "
                      "or 1 for a switch.");
    first = node_cast(l->graph, is_float(first->type) ? GSTEP_F64 : GSTEP_I64, first);
    struct binding binding = {.name = name->token.name};
    int symbol = add_symbol(l, name, (gstep_symbol){.kind = kind, .type = first->type});
    if (kind == GSTEP_SCALAR) {
        binding.kind = BINDING_VARIABLE;
        binding.variable = add_variable(l, (struct variable){.name = name->token.name->text,
                                                             .kind = kind,
                                                             .type = first->type,
                                                             .symbol = symbol,
                                                             .initial = first->value});
    } else {
        binding.value = plain_value(graph_add(
            l->graph, (struct node){.op = OP_PARAMETER, .type = first->type, .index = l->module->parameters.count}));
        PUSH(&l->module->arena, l->module->parameters, (struct parameter){symbol, first->type, first->value});
    }
    bind(l, name, binding, false);
}

static void declare_assertion(struct lowering *l, const struct syntax *assertion) {
    const struct node *condition = lower_condition(l, assertion->parts[0]);
    if (!is_setting(condition))
        lowering_fail(l, assertion->parts[0],
                      "`assert` takes a condition on parameters and sizes\nTo watch a field, use `until` or `record`.");
    add_check(l, assertion->token.at, condition, "%s\nChange the parameters or the grid so that this holds.",
              assertion->parts[1] ? assertion->parts[1]->token.string : "the assertion fails");
}

static void declare_def(struct lowering *l, const struct syntax *def) {
    struct map seen = {};
    EACH(argument, def->items) {
        if (map_has(&seen, (*argument)->token.name))
            lowering_fail(l, *argument, "this argument is named twice\nGive each its own name.");
        map_set_number(l->scratch, &seen, (*argument)->token.name, 0);
    }
    bind(l, def->parts[0], (struct binding){.kind = BINDING_DEF, .name = def->parts[0]->token.name, .def = def}, false);
}

static void declare_block(struct lowering *l, const struct syntax *block) {
    bool is_init = block->kind == SYNTAX_INIT;
    struct loop **place = is_init ? &l->module->init : &l->module->step;
    if (*place)
        lowering_fail(l, block, "there is already one `%s:` block\nMove these lines into it.", block->token.name->text);
    else
        *place = lower_top_block(l, block->parts[0], is_init);
}

static void lower_declarations(struct lowering *l, const void *) {
    find_grid(l);
    EACH(item, l->tree->root->items) {
        const struct syntax *declaration = *item;
        if (lowering_failed(l)) return;
        l->at = declaration->token.at;
        switch (declaration->kind) {
        case SYNTAX_FIELD:
        case SYNTAX_TABLE: declare_arrays(l, declaration); break;
        case SYNTAX_PARAM:
        case SYNTAX_SCALAR:
            EACH(name, declaration->items)
                declare_number(l, *name, declaration->kind == SYNTAX_PARAM ? GSTEP_PARAMETER : GSTEP_SCALAR);
            break;
        case SYNTAX_LET:
            bind_values(l, declaration->parts[0], lower_expression(l, declaration->parts[1]), false);
            break;
        case SYNTAX_DEF: declare_def(l, declaration); break;
        case SYNTAX_ASSERT: declare_assertion(l, declaration); break;
        default: declare_block(l, declaration);
        }
    }
    if (!l->module->step && !lowering_failed(l))
        l->module->step = lower_top_block(l, &(struct syntax){.kind = SYNTAX_BLOCK}, false);
}

gstep_status module_lower(const struct syntax_tree *tree, gstep_type real, bool strict, struct module **out) {
    return lower_module(tree, real, strict, lower_declarations, nullptr, out);
}
