// Questions about a checked program, and the evaluation of its settings.
#include "lang/module.h"

#include <stdlib.h>

void module_free(struct module *module) {
    if (!module) return;
    arena_free(&module->arena);
    free(module);
}

const struct assignment *segment_assignment(const struct segment *segment, int variable) {
    EACH(assignment, segment->assignments) {
        if (assignment->variable == variable) return assignment;
    }
    return nullptr;
}

void segment_walk(const struct segment *segment, struct walk *walk) {
    EACH(assignment, segment->assignments) walk_add(walk, assignment->value);
    EACH(event, segment->events) walk_add(walk, event->value);
}

bool module_writes(const struct module *module, const struct loop *loop, int variable) {
    if (!loop) return false;
    for (int number = loop->first_segment; number <= loop->last_segment; number++)
        if (segment_assignment(module->segments.at[number - 1], variable)) return true;
    return false;
}

static word evaluate_node(const struct evaluator *evaluator, const struct node *node) {
    switch (node->op) {
    case OP_CONSTANT: return node->value;
    case OP_PARAMETER: return evaluator->settings.parameters[node->index];
    case OP_SIZE: return (word){.as_i64 = evaluator->settings.extents[node->index]};
    case OP_SEED: return (word){.bits = evaluator->settings.seed};
    default: break;
    }
    word arguments[MOST_ARGS] = {};
    EACH_ARG(arg, node) arguments[arg - node->args] = evaluator->values.at[walk_place(&evaluator->walk, *arg)];
    return evaluate_operation(node, arguments);
}

word evaluate_setting(struct evaluator *evaluator, const struct node *node) {
    if (is_constant(node)) return node->value;
    struct walk *walk = &evaluator->walk;
    walk_add(walk, node);
    while (evaluator->values.count < walk->order.count && !walk->arena->failed) {
        word value = evaluate_node(evaluator, walk->order.at[evaluator->values.count]);
        PUSH(walk->arena, evaluator->values, value);
    }
    return walk->arena->failed ? (word){} : evaluator->values.at[walk_place(walk, node)];
}

gstep_status module_check(const struct module *module, struct evaluator *evaluator) {
    EACH(check, module->checks) {
        bool holds = evaluate_setting(evaluator, check->condition).as_b8;
        TRY(arena_status(evaluator->walk.arena));
        if (!holds) return source_fail(check->source, check->at, check->message);
    }
    return GSTEP_OK;
}
