// Lowers a chain of short forms to one step, in which each link's result is the next one's input.
#include "lang/short_form.h"

#include "lang/lowering.h"

#include <string.h>

static const char *const axis_names[AXES] = {"first axis", "second axis", "last axis"};

struct composer {
    struct lowering *l;
    const struct composition_request *request;
    int *fields; // Each operand's variable; 0 until it is needed.
    bool *is_used;
    struct map last_inputs, last_results; // Of each composition, so that one that is shared is lowered once.
};

static const struct operand *operand_at(const struct composer *c, int operand) {
    return &c->request->operands[operand];
}

static int find_operand(const struct composer *c, const char *name) {
    for (int operand = FIRST_NAMED_OPERAND; operand < c->request->operand_count; operand++) {
        if (strcmp(operand_at(c, operand)->name, name) != 0) continue;
        c->is_used[operand] = true;
        return operand;
    }
    return -1;
}

/* Arrays */

static struct variable on_grid(const struct composer *c, const char *name, gstep_type type, int operand) {
    const struct module *module = c->l->module;
    struct variable field = {.name = name, .kind = GSTEP_FIELD, .type = type, .symbol = operand, .rank = module->rank};
    for (int axis = 0; axis < AXES; axis++) {
        field.extents[axis] = module->extents.at[axis] ? axis : -1;
        field.sides[axis][LOW].rule = field.sides[axis][HIGH].rule = module->periodic[axis] ? RULE_PERIODIC : RULE_NONE;
    }
    return field;
}

static void bind_name(struct lowering *l, const char *text, struct binding binding) {
    binding.name = names_find(&l->tree->names, text, strlen(text));
    if (binding.name && !lowering_failed(l)) bind(l, nullptr, binding, true);
}

// Binds the names that are numbers. A call's own argument comes before the link's default.
static void bind_numbers(const struct composer *c, const struct short_form *link, int first_parameter) {
    EACH(name, link->names) {
        int operand = name == link->names.at ? -1 : find_operand(c, name->text);
        if (operand < 0 ? name->parameter < 0 : operand_at(c, operand)->rank >= 0) continue;
        struct node parameter = {.op = OP_PARAMETER,
                                 .type = operand < 0 ? name->type : operand_at(c, operand)->type,
                                 .index = operand < 0 ? first_parameter + name->parameter
                                                      : c->request->composition->parameter_count + operand};
        bind_name(c->l, name->text, (struct binding){.value = plain_value(graph_add(c->l->graph, parameter))});
    }
}

static struct variable with_rules(const struct composer *c, const struct short_form *link, int first_parameter,
                                  struct variable array) {
    struct lowering *l = c->l;
    if (!link->boundary.root || (array.kind == GSTEP_FIELD && !link->looks_around)) return array;
    enter_tree(l, &link->boundary);
    bind_numbers(c, link, first_parameter);
    for (int position = 0; position < array.rank && !lowering_failed(l); position++)
        lower_rule(l, link->boundary.root->items.at[0], &array, axis_at(array.rank, position));
    if (l->bindings) unbind_after(l, nullptr);
    return array;
}

static bool has_rules_of(const struct variable *a, const struct variable *b) {
    bool same = true;
    for (int axis = 0; axis < AXES; axis++)
        for (int side = 0; side < SIDES; side++)
            same &= a->sides[axis][side].rule == b->sides[axis][side].rule &&
                    a->sides[axis][side].value == b->sides[axis][side].value;
    return same;
}

// A variable with the link's rules, whose current value is `value`; or if that is null, the operand's array.
static int hold_field(const struct composer *c, struct variable wanted, int operand, const struct node *value) {
    struct lowering *l = c->l;
    if (!value) {
        wanted.symbol = operand;
        if (!c->fields[operand]) c->fields[operand] = add_variable(l, wanted);
        if (lowering_failed(l) || has_rules_of(&l->module->variables.at[c->fields[operand]], &wanted))
            return c->fields[operand];
        value = read_variable(l, c->fields[operand]).node;
        wanted.symbol = -1;
    }
    int holder = 1;
    for (; holder < l->module->variables.count; holder++) {
        const struct variable *other = &l->module->variables.at[holder];
        if (other->symbol < 0 && other->type == wanted.type && !l->current.at[holder] && has_rules_of(other, &wanted) &&
            !strcmp(other->name, wanted.name))
            break;
    }
    if (holder == l->module->variables.count) holder = add_variable(l, wanted);
    if (!lowering_failed(l)) l->current.at[holder] = version_of(l, holder, value);
    return holder;
}

static int hold_table(const struct composer *c, const struct short_form *link, int first_parameter, const char *name,
                      int operand) {
    struct module *module = c->l->module;
    struct variable table = {.name = name,
                             .kind = GSTEP_TABLE,
                             .type = operand_at(c, operand)->type,
                             .symbol = operand,
                             .rank = operand_at(c, operand)->rank,
                             .extents = {-1, -1, -1}};
    if (table.rank < 1 || table.rank > AXES)
        lowering_fail(c->l, nullptr, "the table `%s` has %d axes\nGive one with 1 to 3.", name, table.rank);
    for (int position = 0; position < table.rank && !lowering_failed(c->l); position++) {
        table.extents[axis_at(table.rank, position)] = module->extents.count;
        PUSH(&module->arena, module->extents, name);
    }
    return add_variable(c->l, with_rules(c, link, first_parameter, table));
}

// The variable for one of the link's names; 0 if it is no array. `input` is null for the call's own.
static int hold_array(const struct composer *c, const struct short_form *link, int first_parameter,
                      const struct free_name *name, const struct node *input) {
    bool is_input = name == link->names.at;
    int operand = is_input ? OPERAND_INPUT : find_operand(c, name->text);
    if (operand < 0 && name->parameter < 0) {
        enter_tree(c->l, &link->line);
        lowering_fail(c->l, nullptr, "`%s` has no value\nGive it an array or a number.", name->text);
    }
    if (operand < 0 || operand_at(c, operand)->rank < 0) return 0;
    operand = operand_at(c, operand)->same_as;
    if (!is_input && !name->is_read && operand != operand_at(c, OPERAND_OUTPUT)->same_as)
        return hold_table(c, link, first_parameter, name->text, operand);
    const struct node *value = is_input ? input : nullptr;
    struct variable field = on_grid(c, name->text, value ? value->type : operand_at(c, operand)->type, -1);
    return hold_field(c, with_rules(c, link, first_parameter, field), operand, value);
}

/* Links */

static struct value lower_line(struct lowering *l, const struct syntax *line, int input_variable) {
    if (line->kind == SYNTAX_ASSIGN) {
        lower_assignment(l, line);
        return read_variable(l, input_variable);
    }
    struct value value = lower_number(l, line);
    struct region everywhere = whole_grid(l);
    check_reads(l, line, value.node, &everywhere);
    return value;
}

static struct value lower_link(const struct composer *c, const struct short_form *link, int first_parameter,
                               const struct node *input) {
    struct lowering *l = c->l;
    int *variables = NEW(l->scratch, int, link->names.count);
    for (int i = 0; variables && i < link->names.count && !lowering_failed(l); i++)
        variables[i] = hold_array(c, link, first_parameter, &link->names.at[i], input);
    if (link->is_periodic && link->looks_around && !l->module->periodic[AXIS_X] && !lowering_failed(l))
        l->wrapping_draws =
            add_variable(l, with_rules(c, link, first_parameter, on_grid(c, "a draw", l->module->real, -1)));
    enter_tree(l, &link->line);
    if (!variables || lowering_failed(l)) return plain_value(integer_node(l, 0));

    bind_numbers(c, link, first_parameter);
    for (int i = 0; i < link->names.count; i++)
        if (variables[i])
            bind_name(l, link->names.at[i].text, (struct binding){.kind = BINDING_VARIABLE, .variable = variables[i]});
    l->current.at[l->draw_counter] = integer_node(l, 0); // As if the link were applied on its own.
    struct value result = lower_line(l, link->line.root->items.at[0], variables[0]);
    for (int i = 0; i < link->names.count; i++) l->current.at[variables[i]] = nullptr;
    l->wrapping_draws = 0;
    unbind_after(l, nullptr);
    return result;
}

static struct value lower_composition(struct composer *c, const struct composition *composition, int first_parameter,
                                      const struct node *input) {
    struct lowering *l = c->l;
    if (!lowering_spend(l, nullptr, 16)) return plain_value(integer_node(l, 0));
    if (composition->joint == JOINT_LINK) return lower_link(c, composition->link, first_parameter, input);
    const struct node *known = map_pointer(&c->last_results, composition);
    if (known && !composition->parameter_count && map_pointer(&c->last_inputs, composition) == input)
        return typed_value(known);

    // Between links a value is as it would be in an array of its own: typed, and rounded.
    struct value first = typed_value(lower_composition(c, composition->parts[0], first_parameter, input).node);
    first_parameter += composition->parts[0]->parameter_count;
    struct value result = lower_composition(c, composition->parts[1], first_parameter,
                                            composition->joint == JOINT_THEN ? first.node : input);
    if (composition->joint != JOINT_THEN)
        result = apply_binary(l, nullptr, composition->joint == JOINT_ADD ? TOKEN_PLUS : TOKEN_STAR, first,
                              typed_value(result.node));
    map_set_pointer(l->scratch, &c->last_inputs, composition, input);
    map_set_pointer(l->scratch, &c->last_results, composition, result.node);
    return result;
}

static void assign_output(const struct composer *c, struct value result) {
    struct lowering *l = c->l;
    const struct operand *output = operand_at(c, OPERAND_OUTPUT);
    const struct node *value =
        output->type == GSTEP_REAL ? result.node : convert_for_target(l, nullptr, result, output->type);
    struct variable variable = on_grid(c, "the output", value->type, output->same_as);
    bool is_number = output->type == GSTEP_REAL && !is_cellwise(value);
    if (is_number)
        variable = (struct variable){
            .name = "the result", .kind = GSTEP_SCALAR, .type = value->type, .symbol = OPERAND_OUTPUT};
    int number = c->fields[output->same_as] ? c->fields[output->same_as] : add_variable(l, variable);
    if (!lowering_failed(l)) l->current.at[number] = is_number ? value : version_of(l, number, value);
}

static void lower_step(struct lowering *l, const void *context) {
    const struct composition_request *request = context;
    struct module *module = l->module;
    struct composer c = {
        l,  request, NEW(l->scratch, int, request->operand_count), NEW(l->scratch, bool, request->operand_count),
        {}, {}};
    module->rank = request->composition->looks_around ? request->operands[OPERAND_INPUT].rank : 1;
    if (module->rank < 1 || module->rank > AXES) {
        lowering_fail(l, nullptr, "shifts and regions need an array of 1 to 3 axes, and this one has %d\nReshape it.",
                      module->rank);
        return;
    }
    for (int position = 0; position < module->rank; position++) {
        int axis = axis_at(module->rank, position);
        module->extents.at[axis] = axis_names[axis];
        module->periodic[axis] = request->composition->looks_around && request->composition->all_periodic;
    }
    for (int operand = 0; operand < request->operand_count; operand++)
        PUSH(&module->arena, module->symbols, (gstep_symbol){.name = "", .kind = GSTEP_FIELD});
    if (lowering_failed(l) || !(module->step = open_top_block(l, false))) return;

    assign_output(&c, lower_composition(&c, request->composition, 0, nullptr));
    l->segment->writes.count = 0; // Their places are in several texts.
    close_top_block(l);
    for (int operand = FIRST_NAMED_OPERAND; operand < request->operand_count && !lowering_failed(l); operand++)
        if (!c.is_used[operand])
            l->status = FAIL(
                GSTEP_ERROR_ARGUMENT,
                "the operator has no use for `%s`; it is given twice, misspelt, or only the name of a link's input",
                request->operands[operand].name);
}

gstep_status composition_lower(const struct composition_request *request, struct module **out) {
    const struct composition *first = request->composition;
    while (first->joint != JOINT_LINK) first = first->parts[0];
    return lower_module(&first->link->line, request->real, request->strict, lower_step, request, out);
}
