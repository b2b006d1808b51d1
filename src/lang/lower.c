// Lowering's entry point, errors, limits and names.
#include "lang/lowering.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

struct value lowering_fail(struct lowering *l, const struct syntax *where, const char *format, ...) {
    if (!lowering_failed(l)) {
        va_list arguments;
        va_start(arguments, format);
        const char *message = arena_vformat(l->scratch, format, arguments);
        va_end(arguments);
        if (!l->scratch->failed) l->status = source_fail(&l->tree->source, where ? where->token.at : l->at, message);
    }
    return plain_value(integer_node(l, 1));
}

bool lowering_spend(struct lowering *l, const struct syntax *where, int64_t expansions) {
    l->expansions += min_i64(expansions, MOST_EXPANSIONS + 1);
    if (l->expansions > MOST_EXPANSIONS)
        lowering_fail(l, where,
                      "unrolling the program's lists, defs and `for` loops takes more than %d expansions\n"
                      "Use `repeat` for long loops, and tables for long lists.",
                      MOST_EXPANSIONS);
    return !lowering_failed(l);
}

void add_check(struct lowering *l, int at, const struct node *condition, const char *format, ...) {
    if (lowering_failed(l) || (is_constant(condition) && condition->value.as_b8)) return;
    // Unrolled loops ask the same again and again, and only the first failure is ever shown.
    if (map_has(&l->checked, condition)) return;
    map_set_number(l->scratch, &l->checked, condition, 0);
    va_list arguments;
    va_start(arguments, format);
    struct check check = {condition, &l->tree->source, at, arena_vformat(&l->module->arena, format, arguments)};
    va_end(arguments);
    PUSH(&l->module->arena, l->module->checks, check);
}

int add_variable(struct lowering *l, struct variable variable) {
    if (l->module->variables.count >= MOST_VARIABLES)
        lowering_fail(l, nullptr,
                      "a program is limited to %d fields, tables and scalars\nPut many alike along an axis.",
                      MOST_VARIABLES);
    if (lowering_failed(l) || !PUSH(l->scratch, l->current, nullptr)) return 0;
    return PUSH(&l->module->arena, l->module->variables, variable) ? l->module->variables.count - 1 : 0;
}

const struct binding *find_binding(const struct lowering *l, const struct name *name) {
    for (const struct binding *binding = l->bindings[name->id]; binding; binding = binding->hidden)
        if (binding->order ? binding->order <= l->visible : binding->frame == l->frame) return binding;
    return nullptr;
}

// Whether one change of a letter, or of case, makes one name of the other.
static bool nearly_equal(const char *a, const char *b) {
    while (*a && (*a | 32) == (*b | 32)) a++, b++;
    if (!*a || !*b) return strlen(a) + strlen(b) <= 1;
    bool swapped = a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0;
    return swapped || strcmp(a + 1, b + 1) == 0 || strcmp(a + 1, b) == 0 || strcmp(a, b + 1) == 0;
}

struct value fail_unknown_name(struct lowering *l, const struct syntax *name) {
    const char *text = name->token.name->text;
    if (is_builtin(text)) return lowering_fail(l, name, "`%s` is a function\nCall it, as in `%s(...)`.", text, text);
    const char *advice = advice_for_foreign_name(l->scratch, text);
    if (advice) return lowering_fail(l, name, "`%s` is not declared\n%s", text, advice);
    for (const struct binding *known = l->latest; known && strlen(text) > 2; known = known->earlier)
        if (find_binding(l, known->name) && nearly_equal(text, known->name->text))
            return lowering_fail(l, name, "`%s` is not declared\nDid you mean `%s`?", text, known->name->text);
    return lowering_fail(
        l, name, "`%s` is not declared\nDeclare it above this line, with `field`, `param`, `let` or `def`.", text);
}

static bool is_size(const struct binding *binding) {
    return binding && binding->value.node && binding->value.node->op == OP_SIZE;
}

void bind(struct lowering *l, const struct syntax *where, struct binding binding, bool may_hide) {
    if (!may_hide && (find_binding(l, binding.name) || strcmp(binding.name->text, "step") == 0))
        lowering_fail(l, where, "`%s` is already declared\n%s", binding.name->text,
                      is_size(find_binding(l, binding.name))
                          ? "It is the size of an axis, and comes from the data or the grid's shape."
                          : "Choose another name.");
    struct binding *added = l->unused;
    if (added)
        l->unused = added->earlier;
    else if (!(added = NEW(l->scratch, struct binding, 1)))
        return;
    binding.frame = l->frame;
    binding.order = l->segment || l->frame || may_hide ? 0 : ++l->declaration_count;
    if (binding.order) l->visible = binding.order;
    binding.hidden = l->bindings[binding.name->id];
    binding.earlier = l->latest;
    *added = binding;
    l->bindings[binding.name->id] = l->latest = added;
}

void bind_values(struct lowering *l, const struct syntax *names, struct value value, bool may_hide) {
    value.factors[0] = nullptr;
    if (names->kind == SYNTAX_NAME) {
        bind(l, names, (struct binding){.name = names->token.name, .value = value}, may_hide);
    } else if (value.node || value.count != names->items.count) {
        lowering_fail(l, names,
                      "there are %d names here, but %d on the right\nGive a list with one value for each name.",
                      names->items.count, value.node ? 1 : value.count);
    } else {
        for (int i = 0; i < value.count; i++) bind_values(l, names->items.at[i], value.items[i], may_hide);
    }
}

void unbind_after(struct lowering *l, const struct binding *mark) {
    while (l->latest != mark) {
        struct binding *removed = l->latest;
        l->bindings[removed->name->id] = removed->hidden;
        l->latest = removed->earlier;
        removed->earlier = l->unused;
        l->unused = removed;
    }
}

static gstep_status lowering_status(const struct lowering *l) {
    if (l->status) return l->status;
    TRY(arena_status(l->scratch));
    TRY(arena_status(&l->module->arena));
    if (!l->graph->full) return GSTEP_OK;
    return source_fail(&l->tree->source, l->at,
                       arena_format(l->scratch,
                                    "the program has more than %d distinct operations\n"
                                    "Use `repeat` for long loops, and tables for long lists.",
                                    MOST_OPERATIONS));
}

void enter_tree(struct lowering *l, const struct syntax_tree *tree) {
    l->tree = tree;
    l->at = 0;
    l->bindings = NEW(l->scratch, struct binding *, tree->names.count);
}

gstep_status lower_module(const struct syntax_tree *tree, gstep_type real, bool strict,
                          void (*fill)(struct lowering *l, const void *context), const void *context,
                          struct module **out) {
    struct module *module = *out = calloc(1, sizeof *module);
    if (!module) return OUT_OF_MEMORY();
    module->graph = (struct graph){.arena = &module->arena, .limit = MOST_OPERATIONS};
    module->source = &tree->source;
    module->real = real;

    struct arena scratch = {};
    struct lowering l = {.module = module, .graph = &module->graph, .scratch = &scratch, .strict = strict};
    enter_tree(&l, tree);
    for (int axis = 0; axis < AXES; axis++) PUSH(&module->arena, module->extents, nullptr);
    l.draw_counter =
        add_variable(&l, (struct variable){.name = "draws", .kind = GSTEP_SCALAR, .type = GSTEP_I64, .symbol = -1});
    if (!lowering_failed(&l)) fill(&l, context);
    gstep_status status = lowering_status(&l);
    arena_free(&scratch);
    if (status) {
        module_free(module);
        *out = nullptr;
    }
    return status;
}
