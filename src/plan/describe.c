// A plan in words.
#include "plan/planner.h"

#include "support/text.h"

static const char *name_of(const struct plan *plan, const struct node *node) {
    if (node->op == OP_REDUCE) return "a reduction";
    return is_field_value(node) && node->index >= 0 ? variable_of(plan->module, node)->name : "a temporary";
}

static void describe_box(const struct plan *plan, const char *label, const int64_t box[AXES], struct text *out) {
    for (int position = 0; position < plan->module->rank; position++)
        text_format(out, "%s%lld", position ? "x" : label, (long long)box[axis_at(plan->module->rank, position)]);
}

static void describe_blocking(const struct plan *plan, const struct blocking *blocking, struct text *out) {
    const struct shape *shape = &blocking->shape;
    const struct tiling *tilings = blocking->tilings;
    text_format(out, "\n        %s:depth=%d", schedule_name(shape->schedule), shape->depth);
    describe_box(plan, ",patch=", (int64_t[]){shape->patch[0], shape->patch[1], shape->patch[2]}, out);
    describe_box(plan, ",team=", (int64_t[]){shape->team[0], shape->team[1], shape->team[2]}, out);
    describe_box(plan, "\n        ", (int64_t[]){tilings[0].count, tilings[1].count, tilings[2].count}, out);
    describe_box(plan, " tiles of ", (int64_t[]){tilings[0].extent, tilings[1].extent, tilings[2].extent}, out);
    text_format(out, " cells; %d level%s and about %d instructions per step for %d cell%s; %lld ns per step expected",
                blocking->chain->levels.count, blocking->chain->levels.count == 1 ? "" : "s", blocking->chain->work,
                1 + blocking->chain->twins, blocking->chain->twins ? "s" : "",
                (long long)(blocking->seconds * 1e9 + 0.5));
}

static void describe_pass(const struct plan *plan, const struct pass *pass, struct text *out) {
    static const char *const kinds[] = {[PASS_CELLS] = "over the grid",
                                        [PASS_PADDED] = "over the grid and a margin",
                                        [PASS_ALONG] = "along axes",
                                        [PASS_PROBE] = "over single cells",
                                        [PASS_BLOCKED] = "blocked in time"};
    bool is_stage = pass->blocking && !pass->route->takes_many_steps && !plan_is_resident(plan);
    text_format(out, "    pass %d, %s", pass->number, is_stage ? "through the step's stages" : kinds[pass->kind]);
    EACH(input, pass->inputs)
        text_format(out, "%s%s", input == pass->inputs.at ? "; reads " : ", ", name_of(plan, input->node));
    EACH(output, pass->outputs) {
        const struct module *module = plan->module;
        const char *name = output->kind == OUTPUT_RECORD
                               ? module->symbols.at[module->records.at[output->record->record].symbol].name
                               : name_of(plan, output->node);
        text_format(out, "%s%s", output == pass->outputs.at ? "; makes " : ", ", name);
    }
    if (pass->blocking) describe_blocking(plan, pass->blocking, out);
    text_put(out, "\n");
}

void plan_describe(const struct plan *plan, struct text *out) {
    describe_box(plan, "grid ", plan->sizes, out);
    int64_t scratch = 0;
    EACH(slot, plan->slots) scratch += slot->callers ? 0 : plan_slot_bytes(plan, slot);
    text_line(out, ", with %lld bytes of second copies and temporaries", (long long)scratch);
    if (plan_shape(plan).depth == 1 && !plan_is_resident(plan) && plan->obstacle)
        text_line(out, "not blocked in time: %s", plan->obstacle);
    if (plan->copy_in)
        text_line(out, "on copies of the fields whose rows are %lld cells apart", (long long)plan->pitch);
    if (plan->opening) {
        text_line(out, "before the first step:");
        EACH(pass, plan->opening->passes) describe_pass(plan, *pass, out);
    }
    for (int number = plan->block->first_segment; number <= plan->block->last_segment; number++) {
        const struct segment_plan *routes = &plan->segments[number - 1];
        const char *loop = routes->quiet->segment->loop == plan->block ? "each step" : "each pass of a repeat";
        if (routes->quiet->passes.count) text_line(out, "in %s:", loop);
        EACH(pass, routes->quiet->passes) describe_pass(plan, *pass, out);
        if (!routes->due) continue;
        text_line(out, "in its place, when a record or `until` is due:");
        EACH(pass, routes->due->passes) describe_pass(plan, *pass, out);
    }
}
