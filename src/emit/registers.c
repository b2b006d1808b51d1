// The schedules that keep a chain's values in registers: tiles, stream and pipeline.
//
// Value N is the array vN, with room around the patch for the neighbours' cells. When streaming, its first two
// indices are the step in flight and the row's age, in place of z.
#include "emit/emitter.h"

struct registers {
    struct emitter *e;
    const struct pass *pass;
    const struct blocking *blocking;
    const struct chain *chain;
    int stream_axis; // -1 for tiles.
};

static const char *const own_cell[AXES] = {"cz", "cy", "cx"};
static const char *const patch_names[AXES] = {"PATCH_Z", "PATCH_Y", "PATCH_X"};

static struct registers registers_of(struct emitter *e, const struct pass *pass, int stream_axis) {
    return (struct registers){e, pass, pass->blocking, pass->blocking->chain, stream_axis};
}

static bool is_held(const struct registers *r, int axis) {
    return r->stream_axis < 0 || (r->stream_axis == AXIS_Z && axis != AXIS_Z);
}
static gstep_type type_of(const struct registers *r, int value) { return r->chain->values.at[value].node->type; }

// `row` is "[step][age]" when streaming. `offset` may be NULL.
static const char *cell_at(const struct registers *r, int value, const char *row, const char *const cell[AXES],
                           const int *offset) {
    struct text text = new_text(r->e);
    text_format(&text, "v%d%s", value, r->stream_axis < 0 ? "" : row);
    for (int axis = 0; axis < AXES; axis++)
        if (is_held(r, axis))
            text_format(&text, "[%s + %d]", cell[axis],
                        (offset ? offset[axis] : 0) - (int)r->chain->values.at[value].reads.low[axis]);
    return text_string(&text);
}

static const char *row_at(const struct registers *r, const char *step, int age) {
    return FORMAT(r->e, "[%s][%d]", step, age);
}
static const char *own(const struct registers *r, int value, const char *step, int age) {
    return cell_at(r, value, row_at(r, step, age), own_cell, NULL);
}

static const char *each_cell_between(const struct registers *r, const int first[AXES], const int end[AXES]) {
    struct text text = new_text(r->e);
    for (int axis = 0; axis < AXES; axis++)
        if (is_held(r, axis)) text_format(&text, "FOR(%s, %d, %d) ", own_cell[axis], first[axis], end[axis]);
    return text_string(&text);
}

static const char *each_cell(const struct registers *r) {
    return each_cell_between(r, (int[AXES]){0}, r->blocking->shape.patch);
}

static const char *declarations(const struct registers *r) {
    struct text text = new_text(r->e);
    EACH(value, r->chain->values) {
        text_format(&text, "%s v%d", lane_type(r->e, value->node->type), (int)(value - r->chain->values.at));
        if (r->stream_axis >= 0) text_format(&text, "[STEPS + %d][%d]", value->level < 0, value->window);
        for (int axis = 0; axis < AXES; axis++)
            if (is_held(r, axis))
                text_format(&text, "[%s + %d]", patch_names[axis],
                            (int)(value->reads.high[axis] - value->reads.low[axis]));
        text_line(&text, " = {0};");
    }
    return text_string(&text);
}

/* One step */

static void emit_exchange(const struct registers *r, const struct exchange *exchange, struct text *sends,
                          struct text *receives) {
    struct emitter *e = r->e;
    int axis = exchange->axis, threads_apart = 1;
    for (int faster = axis + 1; faster < AXES; faster++) threads_apart *= r->blocking->shape.team[faster];
    const char *held[AXES] = {own_cell[0], own_cell[1], own_cell[2]}, *number = "0",
               *row = row_at(r, "k", exchange->age);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): an axis is below AXES.
    held[axis] = FORMAT(e, "HELD_AT(%s, %s)", own_cell[axis], patch_names[axis]);
    for (int other = 0; other < AXES; other++)
        if (is_held(r, other))
            number = FORMAT(e, "(%s) * %d + %s + %d", number, exchange->end[other] - exchange->first[other],
                            own_cell[other], -exchange->first[other]);

    const struct hole holes[] = {
        {"each", each_cell_between(r, exchange->first, exchange->end)},
        {"to", cell_at(r, exchange->value, row, own_cell, NULL)},
        {"from", cell_at(r, exchange->value, row, held, NULL)},
        {"distance", FORMAT(e, "HOLDER(%s, %s) * %d", own_cell[axis], patch_names[axis], threads_apart)},
        {"place", FORMAT(e, "%s, %d, %s + %d, %s", scalar_type(e, type_of(r, exchange->value)), exchange->group,
                         exchange->is_early ? "EARLY_AREA" : "ROUND_AREA", exchange->area, number)},
        {NULL, NULL},
    };
    if (exchange->by_shuffle) {
        text_fill(receives, "$each$to = LANE_SHIFT($from, $distance);\n", holes);
    } else {
        text_fill(sends, "${each}TRADED($place, THREAD) = $from;\n", holes);
        text_fill(receives, "$each$to = TRADED($place, NEIGHBOUR($distance));\n", holes);
    }
}

static void emit_exchanges(const struct registers *r, int level, struct text *out) {
    for (int axis = 0; axis < AXES; axis++) {
        struct text sends = new_text(r->e), sent_early = new_text(r->e), receives = new_text(r->e);
        EACH(exchange, r->blocking->exchanges) {
            if (exchange->level == level && exchange->axis == axis)
                emit_exchange(r, exchange, exchange->is_early ? &sent_early : &sends, &receives);
        }
        if (sends.length)
            text_line(out, "%sTEAM_BARRIER();\n%sturn ^= 1;", text_string(&sends), text_string(&receives));
        else
            text_put(out, text_string(&receives));
    }
}

static void emit_level_call(const struct registers *r, const struct level *level, struct text *out) {
    int number = (int)(level - r->chain->levels.at);
    emit_exchanges(r, number, out);
    text_format(out, "%slevel%d_%d(CONTEXT, %s, ", each_cell(r), r->pass->number, number,
                r->stream_axis == AXIS_X ? "edge" : "HAS(EDGE_COLUMNS, cx % 16) ? edge : edge & ~EDGE_X");
    if (r->stream_axis == AXIS_X)
        text_format(out, "done + (int)least(k, depth - 1), 0, 0, xs[z - k * LAG - %d]", level->lag);
    else
        text_format(out,
                    "k, coordinate(CONTEXT, Z, %s), coordinate(CONTEXT, Y, y + cy), coordinate(CONTEXT, X, x + cx)",
                    r->stream_axis < 0 ? "z + cz" : FORMAT(r->e, "z - k * LAG - %d", level->lag));
    EACH(read, level->reads) {
        int age = r->stream_axis < 0 ? 0 : chain_age(r->chain, level, read, r->stream_axis);
        text_format(out, ",\n    %s", cell_at(r, read->value, row_at(r, "k", age), own_cell, read->offset));
    }
    EACH(result, level->results) text_format(out, ",\n    &%s", own(r, *result, "k", 0));
    text_line(out, ");");
}

// A step's outputs become the next step's inputs. Fields can swap, so all are read before any is written.
static void emit_hand_over(const struct registers *r, struct text *out) {
    const struct chain *chain = r->chain;
    struct text writes = new_text(r->e);
    text_line(out, "%s{", each_cell(r));
    EACH(field, chain->fields) {
        int age = chain->values.at[field->input].lag + chain->lag - chain->values.at[field->output].lag;
        const char *next = own(r, field->output, "k", age);
        if (r->stream_axis >= 0 && field->after)
            next = FORMAT(r->e, "edge & EDGE_DEPTH && k && k >= depth ? %s : %s", own(r, field->input, "k", chain->lag),
                          next);
        text_line(out, "    const %s next%d = %s;", lane_type(r->e, type_of(r, field->input)), field->input, next);
        text_line(&writes, "    %s = next%d;", own(r, field->input, "k + 1", 0), field->input);
    }
    text_line(out, "%s}", text_string(&writes));
}

static const char *step_text(const struct registers *r) {
    struct text text = new_text(r->e);
    EACH(level, r->chain->levels) emit_level_call(r, level, &text);
    emit_hand_over(r, &text);
    return text_string(&text);
}

/* Streaming */

static void emit_early_sends(const struct registers *r, struct text *out) {
    struct text sends = new_text(r->e), received_later = new_text(r->e);
    EACH(exchange, r->blocking->exchanges) {
        if (exchange->is_early) emit_exchange(r, exchange, &sends, &received_later);
    }
    if (sends.length)
        FILL(out, "row_turn ^= 1;\nFOR(k, 0, STEPS) {\n    $sends\n}\nTEAM_BARRIER();\n",
             {"sends", text_string(&sends)});
}

// Makes the cells of the rows from age `newest` to `oldest` one row older.
static void emit_ageing(const struct registers *r, int value, int newest, int oldest, const char *each,
                        struct text *out) {
    if (oldest > newest)
        text_line(out, "FOR(k, 0, STEPS) FOR(i, 0, %d) %s%s = %s;", oldest - newest, each,
                  cell_at(r, value, FORMAT(r->e, "[k][%d - i]", oldest), own_cell, NULL),
                  cell_at(r, value, FORMAT(r->e, "[k][%d - i]", oldest - 1), own_cell, NULL));
}

static const char *rows_text(const struct registers *r, const char *enter, const char *leave) {
    struct text age = new_text(r->e), rows = new_text(r->e);
    for (int value = 0; value < r->chain->values.count; value++)
        emit_ageing(r, value, 0, r->chain->values.at[value].window - 1, each_cell(r), &age);
    EACH(exchange, r->blocking->exchanges) {
        emit_ageing(r, exchange->value, exchange->age, exchange->oldest,
                    each_cell_between(r, exchange->first, exchange->end), &age);
    }
    FILL(&rows, template_stream_rows, {"age", text_string(&age)}, {"enter", enter}, {"step", step_text(r)},
         {"leave", leave});
    return text_string(&rows);
}

static const char *streaming_constants(const struct registers *r, int steps) {
    int latest = 0;
    EACH(field, r->chain->fields) latest = max_int(latest, r->chain->values.at[field->input].lag);
    return FORMAT(r->e, "STEPS = %d, LAG = %d, LATEST_INPUT = %d, UNROLLED = %d", steps, r->chain->lag, latest,
                  r->blocking->unroll);
}

/* The three schedules */

// Copies of the loop with fewer tests take time to compile, and gain little where the tests are a small part.
static bool is_worth_specialising(const struct registers *r) {
    int tests = r->chain->edge_work - r->chain->work + (r->stream_axis < 0 ? 0 : r->chain->fields.count);
    return 16 * tests > r->chain->work;
}

static const char *team_constants(const struct registers *r) {
    const int *patch = r->blocking->shape.patch, *team = r->blocking->shape.team;
    return FORMAT(r->e,
                  "PATCH_Z = %d, PATCH_Y = %d, PATCH_X = %d, TEAM_Y = %d, TEAM_X = %d, TEAM_SIZE = %d, GRAIN = %d, "
                  "EDGE_COLUMNS = %d,\n"
                  "       ROUND_BYTES = %d, EARLY_BYTES = %d, STAGED_BYTES = %d, STAGE_OFFSET = %d,\n"
                  "       SPECIALISED = %s",
                  patch[AXIS_Z], patch[AXIS_Y], patch[AXIS_X], team[AXIS_Y], team[AXIS_X], r->blocking->team_size,
                  r->blocking->grain, r->blocking->edge_columns, r->blocking->round_bytes, r->blocking->early_bytes,
                  r->blocking->staged_bytes,
                  (int)r->blocking->scratch_bytes - r->blocking->staged_bytes * r->blocking->threads,
                  is_worth_specialising(r) ? "BRANCHES_AROUND_BARRIERS" : "0");
}

static const char *variants_text(const struct registers *r, const char *body) {
    struct text text = new_text(r->e);
    FILL(&text, template_variants, {"body", body});
    return text_string(&text);
}

static const char *field_pointers(const struct registers *r) {
    struct text text = new_text(r->e);
    EACH(field, r->chain->fields) {
        const struct node *before = r->chain->values.at[field->input].node;
        const char *type = scalar_type(r->e, before->type);
        text_line(&text, "GLOBAL const %s *from%d = %s;", type, field->input, field_array(r->e, r->pass, before));
        if (field->after)
            text_line(&text, "GLOBAL %s *to%d = %s;", type, field->input, field_array(r->e, r->pass, field->after));
    }
    return text_string(&text);
}

void emit_tiles(struct emitter *e, const struct pass *pass) {
    const struct registers r = registers_of(e, pass, -1);
    struct text loads = new_text(e), stores = new_text(e);
    EACH(field, r.chain->fields) {
        const char *type = scalar_type(e, type_of(&r, field->input)), *cell = own(&r, field->input, "", 0);
        text_line(&loads, "LOAD_GRAIN(%s, GRAIN, &%s, from%d + at)", type, cell, field->input);
        if (field->after) text_line(&stores, "STORE_ROW(%s, to%d + at, &%s, is_owned)", type, field->input, cell);
    }
    struct text steps = new_text(e);
    FILL(&steps, "UNROLL_BY($unroll) for (int k = 0; k < depth; k++) {\n    $step\n}",
         {"unroll", number_text(e, r.blocking->unroll)}, {"step", step_text(&r)});
    FILL(&e->out, template_tiles, {"pass", number_text(e, pass->number)}, {"argument", number_text(e, pass->argument)},
         {"shape", team_constants(&r)}, {"arrays", field_pointers(&r)}, {"declarations", declarations(&r)},
         {"loads", text_string(&loads)}, {"variants", variants_text(&r, text_string(&steps))},
         {"stores", text_string(&stores)});
}

void emit_stream(struct emitter *e, const struct pass *pass) {
    const struct registers r = registers_of(e, pass, AXIS_Z);
    struct text declared = new_text(e), fetch = new_text(e), enter = new_text(e), stores = new_text(e);
    text_put(&declared, declarations(&r));
    EACH(field, r.chain->fields) {
        const struct hole holes[] = {
            {"T", scalar_type(e, type_of(&r, field->input))},
            {"n", number_text(e, field->input)},
            {"lag", number_text(e, r.chain->values.at[field->input].lag)},
            {"each", each_cell(&r)},
            {"newest", own(&r, field->input, "0", 0)},
            {"result", own(&r, field->input, "STEPS", 0)},
            {NULL, NULL},
        };
        text_fill(&declared, "$T ahead$n[PATCH_Y][PATCH_X];\n", holes);
        text_fill(&fetch,
                  "LOAD_GRAIN($T, GRAIN, &ahead$n[cy][cx], from$n + (source_index(CONTEXT, Z, z + 1 - $lag, 1) * plane "
                  "+ across))\n"
                  "if (cx == 0) PREFETCH(from$n + (source_index(CONTEXT, Z, z + PREFETCHED_ROWS - $lag, 1) * plane + "
                  "across));\n",
                  holes);
        text_fill(&enter, "$each$newest = ahead$n[cy][cx];\n", holes);
        if (field->after)
            text_fill(&stores,
                      "STORE_ROW($T, to$n + ((z - STEPS * LAG - $lag) * plane + across), &$result,\n"
                      "          is_owned && owns(&tile, Z, z - STEPS * LAG - $lag))\n",
                      holes);
    }
    text_line(&enter, "EACH_GRAIN(%s)", text_string(&fetch));
    emit_early_sends(&r, &enter);
    FILL(&e->out, template_stream, {"pass", number_text(e, pass->number)}, {"argument", number_text(e, pass->argument)},
         {"shape", FORMAT(e, "%s, %s", team_constants(&r), streaming_constants(&r, r.blocking->shape.depth))},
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
            {NULL, NULL},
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
