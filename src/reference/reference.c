// Loops, segments, reductions and records.
#include "reference/sweep.h"

#include "support/integers.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const int64_t *grid_sizes(const struct reference_run *run) { return run->evaluator->settings.extents; }

static int64_t cell_count(const struct reference_run *run, int reduced) {
    int64_t cells = 1;
    for (int axis = 0; axis < AXES; axis++) cells *= reduced >> axis & 1 ? 1 : grid_sizes(run)[axis];
    return cells;
}

static size_t array_bytes(const struct reference_run *run, gstep_type type, int reduced) {
    return (size_t)cell_count(run, reduced) * gstep_type_size(type);
}

/* Finding the first NaN or infinity */

static int64_t first_nonfinite(gstep_type type, const void *array, int64_t count) {
    for (int64_t i = 0; i < count && is_float(type); i++)
        if (!isfinite(word_float(type, word_load(type, array, i)))) return i;
    return -1;
}

// `write` is null for the data that a run starts from.
static gstep_status require_finite(const struct reference_run *run, int number, const void *values,
                                   const struct assignment *write, const char *moment) {
    const struct module *module = run->module;
    const struct variable *variable = &module->variables.at[number];
    int64_t found = first_nonfinite(variable->type, values, variable->kind == GSTEP_SCALAR ? 1 : cell_count(run, 0));
    if (found < 0) return GSTEP_OK;

    struct arena arena = {};
    struct text message = {.arena = &arena};
    text_format(&message, "%s `%s` %s %s", moment, variable->name, write ? "becomes" : "is",
                isnan(word_float(variable->type, word_load(variable->type, values, found))) ? "NaN" : "infinite");
    int64_t stride = cell_count(run, 0);
    for (int position = 0; position < variable->rank; position++) {
        int axis = axis_at(module->rank, position);
        stride /= grid_sizes(run)[axis];
        text_format(&message, "%s%s = %lld", position ? ", " : " at ", module->extents.at[axis],
                    (long long)(found / stride % grid_sizes(run)[axis]));
    }
    if (write)
        source_fail(
            module->source, write->at,
            arena_format(&arena,
                         "%s\nLook for a division by zero, a root or logarithm of a negative, or too long a time step.",
                         text_string(&message)));
    else
        set_last_error("%s; check the data that the run was given", text_string(&message));
    arena_free(&arena);
    return GSTEP_ERROR_NONFINITE;
}

/* Segments */

struct destination {
    const struct reference_run *run;
    const struct node *node;
    void *array;
};

static void store_cell(void *context, const int64_t cell[AXES], word value) {
    const struct destination *to = context;
    word_store(to->node->type, to->array, cell_number(grid_sizes(to->run), 0, cell), value);
}

static void reduce_cell(void *context, const int64_t cell[AXES], word value) {
    const struct destination *to = context;
    const struct node *node = to->node;
    int64_t number = cell_number(grid_sizes(to->run), node->reduced, cell);
    word operands[2] = {
        word_load(node->type, to->array, number),
        evaluate_operation(&(struct node){.op = OP_CONVERT, .type = node->type, .args = {node->args[0]}}, &value)};
    word_store(node->type, to->array, number,
               evaluate_operation(&(struct node){.op = (enum op)node->index, .type = node->type, .args = {node, node}},
                                  operands));
}

static gstep_status compute(const struct results *results, int place) {
    const struct reference_run *run = results->run;
    const struct node *node = results->walk->order.at[place];
    word *number = &results->numbers[place];
    if (node->op == OP_VERSION || node->op == OP_REDUCE) {
        struct destination to = {run, node, number};
        // A read of an empty array that a rule replaces still touches its first element.
        size_t bytes = array_bytes(run, node->type, node->reduced) + sizeof(word);
        if (is_cellwise(node) && !(to.array = results->arrays[place] = malloc(bytes))) return OUT_OF_MEMORY();
        for (int64_t i = 0; node->op == OP_REDUCE && i < cell_count(run, node->reduced); i++)
            word_store(node->type, to.array, i, identity_of((enum op)node->index, node->type));
        return sweep(results, node->args[0], node->op == OP_REDUCE ? reduce_cell : store_cell, &to);
    }
    if (node->op == OP_LOAD) {
        results->arrays[place] = run->arrays[node->index];
        *number = run->scalars[node->index];
    } else if (node->op == OP_STEP) {
        number->as_i64 = run->step;
    } else if (node->op == OP_ELEMENT && !is_cellwise(node)) {
        *number = word_load(node->type, results->arrays[walk_place(results->walk, node->args[0])],
                            result_number(results, node->args[1]).as_i64);
    } else if (node->variation == VARIES_BY_STEP) {
        word arguments[MOST_ARGS] = {};
        EACH_ARG(arg, node) arguments[arg - node->args] = result_number(results, *arg);
        *number = evaluate_operation(node, arguments);
    }
    return GSTEP_OK;
}

struct recorder {
    gstep_type type;
    int64_t start[AXES], stride[AXES], count[AXES];
    void *rows;
    int64_t next;
};

static void record_cell(void *context, const int64_t cell[AXES], word value) {
    struct recorder *recorder = context;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t distance = cell[axis] - recorder->start[axis];
        if (distance < 0 || distance % recorder->stride[axis] ||
            distance / recorder->stride[axis] >= recorder->count[axis])
            return;
    }
    word_store(recorder->type, recorder->rows, recorder->next++, value);
}

static gstep_status append_record(const struct results *results, const struct event *event) {
    struct reference_run *run = results->run;
    const struct record *record = &run->module->records.at[event->record];
    struct recorder recorder = {.type = record->type,
                                .rows = run->records[event->record],
                                .next = run->step / evaluate_integer(run->evaluator, event->every) -
                                        run->earlier_rows[event->record]};
    if (!record->slices) {
        word_store(record->type, recorder.rows, recorder.next, result_number(results, event->value));
        return GSTEP_OK;
    }
    for (int axis = 0; axis < AXES; axis++) {
        recorder.start[axis] = evaluate_integer(run->evaluator, record->slices[axis].start);
        recorder.stride[axis] = evaluate_integer(run->evaluator, record->slices[axis].stride);
        recorder.next *= recorder.count[axis] = evaluate_integer(run->evaluator, record->slices[axis].count);
    }
    return sweep(results, event->value, record_cell, &recorder);
}

static bool is_due(struct reference_run *run, const struct event *event, int64_t done) {
    return (done + 1) % evaluate_integer(run->evaluator, event->every) == 0;
}

// The last place in the walk at which each node is needed, so that old versions can be freed.
static void find_last_uses(const struct walk *walk, int *last_uses) {
    for (int i = walk->order.count - 1; i >= 0; i--) {
        const struct node *node = walk->order.at[i];
        bool is_computed_here = !is_cellwise(node) || is_held_in_array(node);
        if (is_setting(node)) continue;
        EACH_ARG(arg, node) {
            int *last = &last_uses[walk_place(walk, *arg)];
            *last = max_int(*last, is_computed_here ? i : last_uses[i]);
        }
    }
}

static void free_result(const struct results *results, int place) {
    if (results->walk->order.at[place]->op != OP_LOAD) free(results->arrays[place]);
    results->arrays[place] = nullptr;
}

static gstep_status evaluate_segment(const struct results *results, struct arena *arena, const struct segment *segment,
                                     int64_t done) {
    struct reference_run *run = results->run;
    const struct walk *walk = results->walk;
    int count = walk->order.count, *last_uses = NEW(arena, int, count);
    LIST(int) held = {};
    TRY(arena_status(arena));
    EACH(assignment, segment->assignments) last_uses[walk_place(walk, assignment->value)] = count;
    EACH(event, segment->events) {
        if (is_due(run, event, done)) last_uses[walk_place(walk, event->value)] = count;
    }
    find_last_uses(walk, last_uses);

    const struct assignment *write = segment->writes.at,
                            *writes_end = write + (run->stop_at_nonfinite ? segment->writes.count : 0);
    const char *moment =
        run->module->step->first_segment > segment->number || run->module->step->last_segment < segment->number
            ? "in `init:`"
            : arena_format(arena, "in step %lld", (long long)run->step + 1);
    for (int i = 0; i < count; i++) {
        TRY(compute(results, i));
        for (int place; write < writes_end && (place = walk_place(walk, write->value)) <= i; write++) {
            word number = is_cellwise(write->value) ? (word){} : result_number(results, write->value);
            if (!is_cellwise(write->value) || results->arrays[place])
                TRY(require_finite(run, write->variable, is_cellwise(write->value) ? results->arrays[place] : &number,
                                   write, moment));
        }
        if (!results->arrays[i]) continue;
        int kept = 0;
        EACH(place, held) {
            if (last_uses[*place] <= i) free_result(results, *place);
            if (last_uses[*place] > i) held.at[kept++] = *place;
        }
        held.count = kept;
        PUSH(arena, held, i);
    }

    EACH(event, segment->events) {
        if (!is_due(run, event, done)) continue;
        if (event->record >= 0) TRY(append_record(results, event));
        if (event->record < 0) run->stopped = result_number(results, event->value).as_b8;
    }
    EACH(assignment, segment->assignments) {
        const struct node *value = assignment->value;
        if (is_cellwise(value))
            memcpy(run->arrays[assignment->variable], results->arrays[walk_place(walk, value)],
                   array_bytes(run, value->type, 0));
        else
            run->scalars[assignment->variable] = result_number(results, value);
    }
    return arena_status(run->evaluator->walk.arena);
}

static gstep_status run_segment(struct reference_run *run, const struct segment *segment, int64_t done) {
    struct arena arena = {};
    struct walk walk = {.arena = &arena, .is_leaf = is_same_all_run};
    if (run->stop_at_nonfinite)
        EACH(write, segment->writes) walk_add(&walk, write->value);
    EACH(assignment, segment->assignments) walk_add(&walk, assignment->value);
    EACH(event, segment->events) {
        if (is_due(run, event, done)) walk_add(&walk, event->value);
    }
    struct results results = {run, &walk, NEW(&arena, word, walk.order.count), NEW(&arena, void *, walk.order.count)};
    gstep_status status = arena.failed ? OUT_OF_MEMORY() : evaluate_segment(&results, &arena, segment, done);
    for (int i = 0; results.arrays && i < walk.order.count; i++) free_result(&results, i);
    arena_free(&arena);
    return status;
}

static gstep_status run_loop(struct reference_run *run, const struct loop *loop, int64_t *done, int64_t limit) {
    for (; *done < limit && !run->stopped; ++*done) {
        EACH(statement, loop->body) {
            if (statement->segment) {
                TRY(run_segment(run, statement->segment, *done));
                continue;
            }
            TRY(run_loop(run, statement->loop, &(int64_t){}, evaluate_integer(run->evaluator, statement->loop->count)));
            run->stopped = false;
        }
    }
    return GSTEP_OK;
}

static bool is_hidden_field(const struct variable *variable) {
    return variable->kind == GSTEP_FIELD && variable->symbol < 0;
}

static gstep_status run_block(struct reference_run *run, const struct loop *block, int64_t last_step) {
    const struct module *module = run->module;
    for (int i = 0; i < module->variables.count; i++) {
        const struct variable *variable = &module->variables.at[i];
        if (is_hidden_field(variable) &&
            !(run->arrays[i] = calloc(array_bytes(run, variable->type, 0) + sizeof(word), 1)))
            return OUT_OF_MEMORY();
        if (run->stop_at_nonfinite && variable->kind == GSTEP_FIELD && block == module->step)
            TRY(require_finite(run, i, run->arrays[i], nullptr, "at the start"));
    }
    return block == module->step ? run_loop(run, block, &run->step, last_step) : run_loop(run, block, &(int64_t){}, 1);
}

gstep_status reference_advance(struct reference_run *run, const struct loop *block, int64_t last_step) {
    gstep_status status = run_block(run, block, last_step);
    for (int i = 0; i < run->module->variables.count; i++) {
        if (!is_hidden_field(&run->module->variables.at[i])) continue;
        free(run->arrays[i]);
        run->arrays[i] = nullptr;
    }
    return status;
}
