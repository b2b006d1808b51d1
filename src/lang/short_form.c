// Parses a short form, and finds the names that its caller must bind.
#include "lang/short_form.h"

#include "lang/lowering.h"

#include <string.h>

constexpr int MOST_NAMES = 1000;

struct finder {
    struct arena *arena;
    struct short_form *form;
    struct map loop_variables;
};

static struct free_name *find_name(const struct short_form *form, const char *text) {
    EACH(name, form->names) {
        if (strcmp(name->text, text) == 0) return name;
    }
    return nullptr;
}

static void note_name(struct finder *finder, const struct name *name, bool is_called) {
    const char *text = name->text;
    bool is_known = is_called ? is_builtin(text) : !strcmp(text, "pi") || !strcmp(text, "inf") || !strcmp(text, "step");
    if (is_known || map_has(&finder->loop_variables, name) || finder->form->names.count > MOST_NAMES) return;
    if (!find_name(finder->form, text) &&
        !PUSH(finder->arena, finder->form->names, (struct free_name){.text = text, .parameter = -1}))
        return;
    struct free_name *found = find_name(finder->form, text);
    found->is_called |= is_called;
    found->is_read |= !is_called;
}

static void note_loop_variables(struct finder *finder, const struct syntax *names) {
    if (names->kind == SYNTAX_NAME) map_set_number(finder->arena, &finder->loop_variables, names->token.name, 0);
    EACH(name, names->items) note_loop_variables(finder, *name);
}

static void find_names(struct finder *finder, const struct syntax *syntax) {
    if (!syntax) return;
    finder->form->looks_around |= syntax->kind == SYNTAX_SUBSCRIPT;
    EACH(clause, syntax->items) {
        if ((*clause)->kind == SYNTAX_FOR) note_loop_variables(finder, (*clause)->parts[0]);
    }
    bool calls_name = syntax->kind == SYNTAX_CALL && syntax->parts[0]->kind == SYNTAX_NAME;
    if (syntax->kind == SYNTAX_NAME || calls_name) note_name(finder, syntax->token.name, calls_name);
    for (int part = calls_name; part < 3; part++) find_names(finder, syntax->parts[part]);
    EACH(item, syntax->items) find_names(finder, *item);
}

// Only what is inside `constant(...)` can be a caller's name.
static void find_rule_names(struct finder *finder, const struct syntax *rule) {
    EACH(item, rule->items) (rule->kind == SYNTAX_CALL ? find_names : find_rule_names)(finder, *item);
}

static gstep_status note_parameters(const struct short_form *form, const gstep_argument *parameters, int count,
                                    bool *is_given) {
    for (int i = 0, numbers = 0; i < count; i++) {
        const gstep_argument *parameter = &parameters[i];
        struct free_name *name = parameter->name ? find_name(form, parameter->name) : nullptr;
        if (!name || is_given[name - form->names.at])
            return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` is %s `%.200s`; correct the name, or leave it out",
                        parameter->name ? parameter->name : "", name ? "given twice for" : "not in",
                        form->line.source.text);
        if (parameter->array)
            return FAIL(GSTEP_ERROR_ARGUMENT, "an operator holds no array; give `%s` when it is applied", name->text);
        is_given[name - form->names.at] = true;
        if (parameter->type == GSTEP_REAL) continue;
        name->parameter = numbers++;
        name->type = is_float(parameter->type) ? GSTEP_F64 : GSTEP_I64;
    }
    return GSTEP_OK;
}

// An assignment's target is the first name in it.
static gstep_status choose_input(struct short_form *form, const bool *is_given) {
    bool assigns = form->line.root->items.at[0]->kind == SYNTAX_ASSIGN;
    struct free_name *input = nullptr;
    EACH(name, form->names) {
        if (assigns && name != form->names.at) break;
        if (!is_given[name - form->names.at] && (name->is_read || assigns) && (!input || strcmp(name->text, "x") == 0))
            input = name;
    }
    if (!input)
        return source_fail(
            &form->line.source, 0,
            "this operator has no name left for its input\nUse one, such as `x`, that is given no value.");
    struct free_name chosen = *input;
    *input = form->names.at[0];
    form->names.at[0] = chosen;
    form->looks_around |= chosen.is_called;
    return GSTEP_OK;
}

gstep_status short_form_parse(struct arena *arena, const char *text, const char *boundary,
                              const gstep_argument *parameters, int count, struct short_form *form) {
    struct finder finder = {arena, form, {}};
    TRY(syntax_parse_line(arena, text, "<operator>", &form->line));
    const struct syntax *line = form->line.root->items.at[0];
    if (line->kind == SYNTAX_ASSIGN && line->parts[0]->kind == SYNTAX_LIST)
        return source_fail(&form->line.source, 0, "a short form updates one array\nFor several, write a program.");
    find_names(&finder, line);
    if (boundary) {
        TRY(syntax_parse_line(arena, boundary, "<boundary>", &form->boundary));
        const struct syntax *rule = form->boundary.root->items.at[0];
        form->is_periodic = rule->kind == SYNTAX_NAME && strcmp(rule->token.name->text, "periodic") == 0;
        find_rule_names(&finder, rule);
    }
    if (form->names.count > MOST_NAMES)
        return FAIL(GSTEP_ERROR_SOURCE, "a short form is limited to %d names; put the numbers in a table", MOST_NAMES);
    bool *is_given = NEW(arena, bool, form->names.count);
    TRY(arena_status(arena));
    TRY(note_parameters(form, parameters, count, is_given));
    return choose_input(form, is_given);
}
