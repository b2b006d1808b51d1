#include "ranks/far_reads.h"

int far_axes(const struct variable *variable) {
    int axes = 0;
    for (int axis = 0; axis < AXES; axis++) axes |= (variable->far_reads[axis] != 0) << axis;
    return axes;
}

static bool can_be_copied(struct arena *arena, const struct module *module, int variable) {
    if (module_writes(module, module->step, variable)) return false;
    if (!module_writes(module, module->init, variable)) return true;
    struct walk walk = {.arena = arena, .is_leaf = is_same_all_run};
    for (int number = module->init->first_segment; number <= module->init->last_segment; number++)
        segment_walk(module->segments.at[number - 1], &walk);
    EACH(node, walk.order) {
        if ((*node)->op == OP_ELEMENT && is_cellwise(*node) && (*node)->args[0]->index == variable) return false;
    }
    return true;
}

struct far_reads find_far_reads(struct arena *arena, const struct module *module) {
    struct far_reads found = {};
    for (int i = 0; i < module->variables.count; i++) {
        const struct variable *variable = &module->variables.at[i];
        if (!far_axes(variable)) continue;
        bool is_copied = can_be_copied(arena, module, i);
        if (is_copied) found.copied_axes |= far_axes(variable);
        for (int axis = 0; axis < AXES && !is_copied; axis++)
            if (!found.changing[axis]) found.changing[axis] = variable->far_reads[axis];
    }
    return found;
}
