// The passes that take several steps in registers: tiles, stream and pipeline.
#include "emit/registers.h"

static const char *streaming_constants(const struct registers *r, int steps) {
    int latest = 0;
    EACH(field, r->chain->fields) latest = max_int(latest, r->chain->values.at[field->input].lag);
    return FORMAT(r->e, "STEPS = %d, LAG = %d, LATEST_INPUT = %d, UNROLLED = %d", steps, r->chain->lag, latest,
                  r->blocking->unroll);
}

static const char *field_pointers(const struct registers *r) {
    struct text text = new_text(r->e);
    EACH(field, r->chain->fields) {
        const struct node *before = field->before;
        const char *type = scalar_type(r->e, before->type);
        text_line(&text, "GLOBAL const %s *from%d = %s;", type, field->input, field_array(r->e, r->pass, before));
        if (field->after)
            text_line(&text, "GLOBAL %s *to%d = %s;", type, field->input, field_array(r->e, r->pass, field->after));
    }
    return text_string(&text);
}

static const char *tile_steps(const struct registers *r) {
    struct emitter *e = r->e;
    struct text steps = new_text(e), look = new_text(e);
    const char *unroll = number_text(e, e->plan->is_brief ? 1 : r->blocking->unroll);
    if (!r->blocking->may_rest || e->plan->is_brief) {
        FILL(&steps, "UNROLL_BY($unroll) for (int k = 0; k < depth; k++) {\n    $step\n}", {"unroll", unroll},
             {"step", step_text(r)});
        return text_string(&steps);
    }
    EACH(level, r->chain->levels) emit_level_call(r, level, &look);
    EACH(field, r->chain->fields) {
        if (field->after)
            text_line(&look, "%sNOTE_CHANGE(%s, %s, %s)", each_cell(r), scalar_type(e, value_type(r, field->input)),
                      own_cell(r, field->input, "", 0), own_cell(r, field->output, "", 0));
    }
    emit_hand_over(r, &look);
    FILL(&steps, template_resting_steps, {"look", text_string(&look)}, {"unroll", unroll}, {"step", step_text(r)});
    return text_string(&steps);
}

void emit_tiles(struct emitter *e, const struct pass *pass) {
    const struct registers r = registers_of(e, pass, -1);
    struct text loads = new_text(e), stores = new_text(e);
    EACH(field, r.chain->fields) {
        const char *type = scalar_type(e, value_type(&r, field->input)), *cell = own_cell(&r, field->input, "", 0);
        text_line(&loads, "LOAD_GRAIN(%s, GRAIN, &%s, from%d + at)", type, cell, field->input);
        if (field->after)
            text_line(&stores, "STORE_ROW(%s, to%d + at, &%s, is_owned, tile, x)", type, field->input, cell);
    }
    FILL(&e->out, template_tiles, {"pass", number_text(e, pass->number)}, {"argument", number_text(e, pass->argument)},
         {"shape", FORMAT(e, "%s,\n       %s", team_constants(e, r.blocking), trade_constants(&r))},
         {"patch", patch_text(e, pass->argument)}, {"interior", interior_text(&r, "")}, {"arrays", field_pointers(&r)},
         {"declarations", declarations(&r)}, {"loads", text_string(&loads)},
         {"variants", variants_text(&r, tile_steps(&r))}, {"stores", text_string(&stores)});
}

// How a stream moves a field's rows between memory and its registers.
struct row_moves {
    const char *declare, *fetch, *enter, *result;
};

static const struct row_moves single_cells = {"$T ahead$n[PATCH_Y][PATCH_X];\n",
                                              "LOAD_GRAIN($T, GRAIN, &ahead$n[cy][cx], from$n + at)",
                                              "$each$newest = ahead$n[cy][cx];\n", "$result"};
static const struct row_moves packed_cells = {
    "u32 ahead$n[2][PATCH_Y][PATCH_X / GRAIN];\n", "ahead$n[part][cy][grains] = load_bytes(from$n + at, GRAIN);",
    "$each$newest = BYTE_AHEAD(ahead$n[0]) | BYTE_AHEAD(ahead$n[1]) << 16;\n", "$result >> 16 * part"};

void emit_stream(struct emitter *e, const struct pass *pass) {
    static const char fetch_row[] =
        "{\n    const index_t at = source_index(CONTEXT, Z, z + 1 - $lag, 1) * plane + across;\n    ",
                      prefetch_row[] = "\n}\nif (cx == 0) PREFETCH(from$n + (source_index(CONTEXT, Z, z + "
                                       "PREFETCHED_ROWS - $lag, 1) * plane + across));\n",
                      store_row[] =
                          ");\n    STORE_ROW($T, to$n + ((z - STEPS * LAG - $lag) * plane + across), finished,\n"
                          "              is_owned && owns(&tile, Z, z - STEPS * LAG - $lag), own_tile, own_x)\n}\n";
    const struct registers r = registers_of(e, pass, AXIS_Z);
    const struct row_moves *moves = r.chain->twins ? &packed_cells : &single_cells;

    struct text declared = new_text(e), fetch = new_text(e), enter = new_text(e), stores = new_text(e);
    text_put(&declared, declarations(&r));
    EACH(field, r.chain->fields) {
        const struct hole holes[] = {
            {"T", scalar_type(e, field->before->type)},
            {"n", number_text(e, field->input)},
            {"lag", number_text(e, r.chain->values.at[field->input].lag)},
            {"each", each_cell(&r)},
            {"newest", own_cell(&r, field->input, "0", 0)},
            {"result", own_cell(&r, field->input, "STEPS", 0)},
            {nullptr, nullptr},
        };
        text_fill(&declared, moves->declare, holes);
        text_fill(&fetch, FORMAT(e, "%s%s%s", fetch_row, moves->fetch, prefetch_row), holes);
        text_fill(&enter, moves->enter, holes);
        if (field->after)
            text_fill(&stores,
                      FORMAT(e, "{\n    $T finished[PATCH_X];\n    FOR(cx, 0, PATCH_X) finished[cx] = ($T)(%s%s",
                             moves->result, store_row),
                      holes);
    }
    text_line(&enter, "EACH_GRAIN(%s)", text_string(&fetch));
    emit_early_sends(&r, &enter);
    FILL(&e->out, template_stream, {"pass", number_text(e, pass->number)}, {"argument", number_text(e, pass->argument)},
         {"shape", FORMAT(e, "%s, PARTS = %d,\n       %s, %s", team_constants(e, r.blocking), 1 + r.chain->twins,
                          trade_constants(&r), streaming_constants(&r, r.blocking->shape.depth))},
         {"arrays", field_pointers(&r)}, {"declarations", text_string(&declared)}, {"fetch", text_string(&fetch)},
         {"variants",
          variants_text(&r, rows_text(&r, text_string(&enter), FORMAT(e, "EACH_ROW(%s)", text_string(&stores))))});
}

void emit_pipeline(struct emitter *e, const struct pass *pass) {
    const struct registers r = registers_of(e, pass, AXIS_X);
    int steps = r.blocking->shape.team[AXIS_X];
    struct text arrays = new_text(e), loads = new_text(e), joins = new_text(e), enter = new_text(e),
                leave = new_text(e), stores = new_text(e);
    int64_t offset = 0;
    EACH(field, r.chain->fields) {
        const struct chain_value *input = &r.chain->values.at[field->input];
        const struct hole holes[] = {
            {"T", scalar_type(e, input->node->type)},
            {"S", mask_type(input->node->type)},
            {"n", number_text(e, field->input)},
            {"lag", number_text(e, input->lag)},
            {"offset", number_text(e, offset)},
            {"from", field_array(e, pass, input->node)},
            {"to", field->after ? field_array(e, pass, field->after) : ""},
            {nullptr, nullptr},
        };
        offset += pipeline_row_bytes(e->plan, r.blocking, field);
        text_fill(&arrays, "v$T *row$n = (v$T *)(scratch + $offset) + PAD;\n", holes);
        text_fill(&loads, "load_row_$T(row$n, VECTORS, $from, tile.first[X], SIZE(X), work);\n", holes);
        text_fill(&joins, "JOIN_ROW($S, row$n, VECTORS, BEFORE, AFTER)\n", holes);
        text_fill(&enter, "v$n[0][0] = row$n[z - $lag];\n", holes);
        if (!field->after) continue;
        text_fill(&leave, "row$n[z - STEPS * LAG - $lag] = v$n[STEPS][0];\n", holes);
        text_fill(&stores, "store_row_$T($to, &tile, row$n, VECTORS, work);\n", holes);
    }
    const char *shape =
        FORMAT(e, "%s, VECTORS = %d, PAD = %d, BEFORE = %d, AFTER = %d", streaming_constants(&r, steps),
               r.blocking->shape.patch[AXIS_X], r.blocking->pad, (int)chain_halo(r.chain, AXIS_X, LOW, steps),
               (int)chain_halo(r.chain, AXIS_X, HIGH, steps));
    FILL(&e->out, template_pipeline, {"pass", number_text(e, pass->number)},
         {"argument", number_text(e, pass->argument)}, {"shape", shape}, {"arrays", text_string(&arrays)},
         {"joins", text_string(&joins)}, {"declarations", declarations(&r)},
         {"rows", rows_text(&r, text_string(&enter), text_string(&leave))},
         {"coordinates", number_text(e, r.blocking->coordinates_offset)}, {"work", work_offset(e, r.blocking)},
         {"numbered", r.chain->coordinate_axes ? "true" : "false"}, {"loads", text_string(&loads)},
         {"stores", text_string(&stores)});
}
