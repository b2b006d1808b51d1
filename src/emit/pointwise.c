// The pointwise schedule: each value of the chain is an array of a few vectors.
#include "emit/emitter.h"

static void emit_call(const struct pass *pass, const struct level *level, struct text *out) {
    const struct chain *chain = pass->blocking->chain;
    text_format(out, "level%d_%d(CONTEXT, ANY_EDGE, k, zs[u], ys[u], xs[u]", pass->number,
                (int)(level - chain->levels.at));
    EACH(read, level->reads) text_format(out, ", v%d[u]", read->value);
    EACH(result, level->results) text_format(out, ", &v%d[u]", *result);
    text_line(out, ");");
}

void emit_pointwise(struct emitter *e, const struct pass *pass) {
    const struct chain *chain = pass->blocking->chain;
    struct text arrays = new_text(e), loads = new_text(e), step = new_text(e), changes = new_text(e),
                hand_over = new_text(e), stores = new_text(e);
    EACH(value, chain->values)
        text_line(&arrays, "%s v%d[VECTORS];", lane_type(e, value->node->type), (int)(value - chain->values.at));
    EACH(level, chain->levels) emit_call(pass, level, &step);
    bool shows = false;
    EACH(field, chain->fields) {
        const struct hole holes[] = {
            {"T", scalar_type(e, field->before->type)},
            {"S", mask_type(field->before->type)},
            {"in", number_text(e, field->input)},
            {"out", number_text(e, field->output)},
            {"from", field_array(e, pass, field->before)},
            {"to", field->after ? field_array(e, pass, field->after) : ""},
            {nullptr, nullptr},
        };
        bool is_read = chain->values.at[field->input].is_read;
        if (is_read) text_fill(&arrays, "const $T *const from$in = $from;\n", holes);
        text_fill(&loads, is_read ? "LOAD_CELLS($T, v$in[u], from$in + at[u], counts[u])\n" : "v$in[u] = (v$T){0};\n",
                  holes);
        if (!field->after) continue;
        shows |= !is_read;
        text_fill(&arrays, "$T *const to$in = $to;\n", holes);
        if (is_read) text_fill(&changes, "changed |= MASK(($S)v$in[u] != ($S)v$out[u]);\n", holes);
        text_fill(&hand_over, "v$in[u] = v$out[u];\n", holes);
        text_fill(&stores, "if (!is_as_loaded || to$in != $from) STORE_CELLS($T, to$in + at[u], v$in[u], counts[u])\n",
                  holes);
    }
    FILL(&e->out, template_pointwise, {"pass", number_text(e, pass->number)},
         {"argument", number_text(e, pass->argument)}, {"vectors", number_text(e, pass->blocking->shape.patch[AXIS_X])},
         {"can_rest", pass->blocking->may_rest ? "true" : "false"}, {"shows", shows ? "true" : "false"},
         {"arrays", text_string(&arrays)}, {"loads", text_string(&loads)}, {"step", text_string(&step)},
         {"changes", text_string(&changes)}, {"hand_over", text_string(&hand_over)}, {"stores", text_string(&stores)});
}
