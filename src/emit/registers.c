#include "emit/registers.h"

constexpr int MOST_WORDS_REDONE = 16;

static const char *const own_index[AXES] = {"cz", "cy", "cx"};
static const char *const patch_names[AXES] = {"PATCH_Z", "PATCH_Y", "PATCH_X"};

static bool is_held(const struct registers *r, int axis) {
    return r->stream_axis < 0 || (r->stream_axis == AXIS_Z && axis != AXIS_Z);
}

// `row` is "[step][age]" when streaming. `offset` may be null.
static const char *cell_at(const struct registers *r, int value, const char *row, const char *const cell[AXES],
                           const int *offset) {
    int parked_as = r->chain->values.at[value].parked_as;
    if (parked_as >= 0) return FORMAT(r->e, "HELD%d(cx)", parked_as);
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
const char *own_cell(const struct registers *r, int value, const char *step, int age) {
    return cell_at(r, value, row_at(r, step, age), own_index, nullptr);
}

static const char *each_cell_between(const struct registers *r, const int first[AXES], const int end[AXES]) {
    struct text text = new_text(r->e);
    for (int axis = 0; axis < AXES; axis++)
        if (is_held(r, axis)) text_format(&text, "FOR(%s, %d, %d) ", own_index[axis], first[axis], end[axis]);
    return text_string(&text);
}

const char *each_cell(const struct registers *r) {
    return each_cell_between(r, (int[AXES]){}, r->blocking->shape.patch);
}

static const char *each_row(const struct registers *r) {
    return r->stream_axis < 0 ? "FOR(cz, 0, PATCH_Z) FOR(cy, 0, PATCH_Y)" : "FOR(cy, 0, PATCH_Y)";
}

const char *declarations(const struct registers *r) {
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

// The test for whether the team needs a guarded exchange.
static const char *need_text(const struct registers *r, const struct exchange *exchange) {
    const struct node *guard = exchange->guard;
    int axis = guard->index, patch = r->blocking->shape.patch[axis];
    int distance = exchange->side == LOW ? exchange->first[axis] : exchange->end[axis] - patch;
    return FORMAT(r->e, "reads_past_patch(&tile, %d, (index_t)%s - %d, %d, %d)", axis,
                  setting_text(r->e, guard->args[0]), guard->offset[axis], patch,
                  axis == exchange->axis ? distance : patch);
}

static void emit_exchange(const struct registers *r, const struct exchange *exchange, struct text *sends,
                          struct text *receives) {
    struct emitter *e = r->e;
    int axis = exchange->axis, threads_apart = 1;
    for (int faster = axis + 1; faster < AXES; faster++) threads_apart *= r->blocking->shape.team[faster];
    const char *held[AXES] = {own_index[0], own_index[1], own_index[2]}, *number = "0",
               *row = row_at(r, "k", exchange->age);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): an axis is below AXES.
    held[axis] = FORMAT(e, "HELD_AT(%s, %s)", own_index[axis], patch_names[axis]);
    for (int other = 0; other < AXES; other++)
        if (is_held(r, other))
            number = FORMAT(e, "(%s) * %d + %s + %d", number, exchange->end[other] - exchange->first[other],
                            own_index[other], -exchange->first[other]);

    const struct hole holes[] = {
        {"each", each_cell_between(r, exchange->first, exchange->end)},
        {"to", cell_at(r, exchange->value, row, own_index, nullptr)},
        {"from", cell_at(r, exchange->value, row, held, nullptr)},
        {"distance", FORMAT(e, "HOLDER(%s, %s) * %d", own_index[axis], patch_names[axis], threads_apart)},
        {"place", FORMAT(e, "%s, %d, %s + %d, %s", scalar_type(e, value_type(r, exchange->value)), exchange->group,
                         exchange->is_early ? "EARLY_AREA" : "ROUND_AREA", exchange->area, number)},
        {"if", !exchange->guard ? ""
               : exchange->by_shuffle
                   ? FORMAT(e, "if (HAS(edge, %d) && %s) ", exchange->guard->index, need_text(r, exchange))
                   : FORMAT(e, "if (%s) ", need_text(r, exchange))},
        {nullptr, nullptr},
    };
    if (exchange->guard) text_fill(receives, "$each$to = 0;\n", holes); // Or registers would keep the last ones.
    if (exchange->by_shuffle) {
        text_fill(receives, "$if$each$to = LANE_SHIFT($from, $distance);\n", holes);
    } else {
        text_fill(sends, "$if${each}TRADED($place, THREAD) = $from;\n", holes);
        text_fill(receives, "$if$each$to = TRADED($place, NEIGHBOUR($distance));\n", holes);
    }
}

static void emit_exchanges(const struct registers *r, int level, struct text *out) {
    for (int round = 0; round < AXES; round++) {
        struct text sends = new_text(r->e), sent_early = new_text(r->e), receives = new_text(r->e),
                    shuffles = new_text(r->e), needs = new_text(r->e);
        EACH(exchange, r->blocking->exchanges) {
            if (exchange->level != level || exchange->round != round) continue;
            emit_exchange(r, exchange, exchange->is_early ? &sent_early : &sends,
                          exchange->by_shuffle ? &shuffles : &receives);
            if (!exchange->is_early && !exchange->by_shuffle)
                text_format(&needs, "%s%s", needs.length ? " || " : "",
                            exchange->guard ? need_text(r, exchange) : "true");
        }
        text_format(out, "%s%s", text_string(&sends), text_string(&shuffles));
        if (sends.length) text_line(out, "if (%s) TEAM_BARRIER();", text_string(&needs));
        text_put(out, text_string(&receives));
        if (sends.length) text_line(out, "turn ^= %s;", text_string(&needs));
    }
}

// A stream's steps past the pass's depth have no row, and a pipeline's vectors past the tile's ends repeat its cells.
static void emit_record(const struct registers *r, const struct level *level, const struct sink *sink,
                        struct text *out) {
    struct emitter *e = r->e;
    const char *row = FORMAT(e, "z - k * LAG - %d", level->lag), *value = own_cell(r, sink->value, "k", 0);
    struct recorded cells = {
        each_cell(r), {"z + cz", "y + cy", "x + cx"}, value, plan_is_resident(e->plan) ? "0" : "k"};
    if (r->stream_axis == AXIS_Z) cells.index[AXIS_Z] = row;
    if (r->stream_axis == AXIS_X)
        cells = (struct recorded){FORMAT(e, "if (%s >= 0 && %s < VECTORS) EACH_CELL_OF_RUN", row, row),
                                  {"0", "0", FORMAT(e, "tile->first[X] + lane * VECTORS + %s", row)},
                                  FORMAT(e, "CELL_OF(%s, %s)", scalar_type(e, value_type(r, sink->value)), value),
                                  "done + k"};
    if (r->stream_axis >= 0) text_put(out, "if (k < depth) ");
    emit_record_sink(e, r->pass->route, sink->record, cells, out);
}

static void emit_fold(const struct registers *r, int value, struct text *out) {
    const struct node *fold = r->chain->values.at[value].fold;
    FILL(out, template_fold_warp, {"rows", each_row(r)}, {"T", scalar_type(r->e, fold->type)},
         {"name", combiner(r->e, fold)}, {"identity", identity_text(r->e, fold)}, {"cell", own_cell(r, value, "k", 0)});
}

// Cells whose inputs must all stay in registers until the last is known to fit.
static const char *each_redone_cell(const struct registers *r, const struct level *level) {
    const int *patch = r->blocking->shape.patch;
    int words = level->results.count * patch[AXIS_X];
    if (words * patch[AXIS_Z] * patch[AXIS_Y] <= MOST_WORDS_REDONE)
        return FORMAT(r->e, "{ UNTIL_IT_FITS %s", each_cell(r));
    return FORMAT(r->e,
                  words <= MOST_WORDS_REDONE ? "%s { UNTIL_IT_FITS FOR(cx, 0, PATCH_X) "
                                             : "%s FOR(cx, 0, PATCH_X) { UNTIL_IT_FITS ",
                  each_row(r));
}

void emit_level_call(const struct registers *r, const struct level *level, struct text *out) {
    int number = (int)(level - r->chain->levels.at);
    emit_exchanges(r, number, out);

    text_format(out, "%slevel%d_%d(CONTEXT, %s, ", level->may_be_redone ? each_redone_cell(r, level) : each_cell(r),
                r->pass->number, number,
                r->stream_axis == AXIS_X ? "edge" : "HAS(EDGE_COLUMNS, cx % 16) ? edge : edge & ~EDGE_X");
    if (r->stream_axis == AXIS_X)
        text_format(out, "done + (int)least(k, depth - 1), 0, 0, xs[z - k * LAG - %d]", level->lag);
    else
        text_format(out,
                    "%s, coordinate(CONTEXT, Z, %s), coordinate(CONTEXT, Y, y + cy), coordinate(CONTEXT, X, x + cx)",
                    plan_is_resident(r->e->plan) ? "0" : "k",
                    r->stream_axis < 0 ? "z + cz" : FORMAT(r->e, "z - k * LAG - %d", level->lag));
    if (level->may_be_redone) text_put(out, ", carefully, fits");
    if (r->chain->twins) text_put(out, ", coordinate(CONTEXT, X, twin_x + cx)");
    EACH(read, level->reads) {
        int age = r->stream_axis < 0 ? 0 : chain_age(r->chain, level, read, r->stream_axis);
        text_format(out, ",\n    %s", cell_at(r, read->value, row_at(r, "k", age), own_index, read->offset));
    }
    EACH(result, level->results) text_format(out, ",\n    &%s", own_cell(r, *result, "k", 0));
    text_line(out, ");%s", level->may_be_redone ? " }" : "");
    EACH(result, level->results) {
        if (r->chain->values.at[*result].fold) emit_fold(r, *result, out);
    }
    EACH(sink, level->sinks) {
        if (sink->record) emit_record(r, level, sink, out);
    }
}

// A step's outputs become the next step's inputs. Fields can swap, so all are read before any is written.
void emit_hand_over(const struct registers *r, struct text *out) {
    const struct chain *chain = r->chain;
    struct text writes = new_text(r->e);
    text_line(out, "%s{", each_cell(r));
    EACH(field, chain->fields) {
        int parked_as = chain->values.at[field->input].parked_as;
        if (parked_as >= 0 && parked_as == chain->values.at[field->output].parked_as) continue;
        int age = chain->values.at[field->input].lag + chain->lag - chain->values.at[field->output].lag;
        const char *next = own_cell(r, field->output, "k", age);
        if (r->stream_axis >= 0 && field->after)
            next = FORMAT(r->e, "edge & EDGE_DEPTH && k && k >= depth ? %s : %s",
                          own_cell(r, field->input, "k", chain->lag), next);
        text_line(out, "    const %s next%d = %s;", lane_type(r->e, value_type(r, field->input)), field->input, next);
        text_line(&writes, "    %s = next%d;", own_cell(r, field->input, "k + 1", 0), field->input);
    }
    text_line(out, "%s}", text_string(&writes));
}

const char *step_text(const struct registers *r) {
    struct text text = new_text(r->e);
    EACH(level, r->chain->levels) emit_level_call(r, level, &text);
    emit_hand_over(r, &text);
    return text_string(&text);
}

/* Streaming */

void emit_early_sends(const struct registers *r, struct text *out) {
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
                  cell_at(r, value, FORMAT(r->e, "[k][%d - i]", oldest), own_index, nullptr),
                  cell_at(r, value, FORMAT(r->e, "[k][%d - i]", oldest - 1), own_index, nullptr));
}

const char *rows_text(const struct registers *r, const char *enter, const char *leave) {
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

/* Teams */

// Copies of the loop with fewer tests take time to compile, and gain little where the tests are a small part.
static bool is_worth_specialising(const struct registers *r) {
    if (r->e->plan->target.family == FAMILY_OPENCL || r->e->plan->is_brief)
        return false; // See BRANCHES_AROUND_BARRIERS.
    EACH(level, r->chain->levels) {
        if (count_reductions(level)) return false; // All wait for the slowest in every step.
    }
    int tests = r->chain->edge_work - r->chain->work + (r->stream_axis < 0 ? 0 : r->chain->fields.count);
    return 16 * tests > r->chain->work;
}

const char *team_constants(struct emitter *e, const struct blocking *blocking) {
    const int *patch = blocking->shape.patch, *team = blocking->shape.team;
    return FORMAT(e, "PATCH_Z = %d, PATCH_Y = %d, PATCH_X = %d, TEAM_Y = %d, TEAM_X = %d, TEAM_SIZE = %d, GRAIN = %d",
                  patch[AXIS_Z], patch[AXIS_Y], patch[AXIS_X], team[AXIS_Y], team[AXIS_X], blocking->team_size,
                  blocking->grain);
}

const char *trade_constants(const struct registers *r) {
    const struct blocking *blocking = r->blocking;
    return FORMAT(r->e,
                  "ROUND_BYTES = %d, EARLY_BYTES = %d, STAGED_BYTES = %d, STAGE_OFFSET = %d,\n       EDGE_COLUMNS = %d",
                  blocking->round_bytes, blocking->early_bytes, blocking->staged_bytes,
                  (int)blocking->scratch_bytes - blocking->staged_bytes * blocking->threads, blocking->edge_columns);
}

const char *patch_text(struct emitter *e, int argument) {
    struct text text = new_text(e);
    FILL(&text, template_patch, {"argument", number_text(e, argument)});
    return text_string(&text);
}

const char *interior_text(const struct registers *r, const char *suffix) {
    struct text text = new_text(r->e);
    FILL(&text,
         "const bool inner_rows$suffix = WARP_ALL(interior$pass(CONTEXT, Z, z, z + PATCH_Z - 1) && "
         "interior$pass(CONTEXT, Y, y, y + PATCH_Y - 1));\n"
         "const bool inner_columns$suffix = WARP_ALL(interior$pass(CONTEXT, X, x, x + PATCH_X - 1));\n",
         {"suffix", suffix}, {"pass", number_text(r->e, r->pass->number)});
    return text_string(&text);
}

const char *variants_text(const struct registers *r, const char *body) {
    static const char general[] = "const int edge = !inner_rows ? ANY_EDGE : inner_columns ? 0 : EDGE_X;\n$body\n";
    struct text text = new_text(r->e);
    FILL(&text, is_worth_specialising(r) ? template_variants : general, {"body", body});
    return text_string(&text);
}
