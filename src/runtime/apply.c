// Applying, iterating and reducing with an operator.
#include "runtime/operator.h"

#include "emit/emit.h"
#include "runtime/simulation.h"

#include <stdlib.h>
#include <string.h>

constexpr int USUAL_PARAMETERS = 128;

static gstep_status add_array(struct call *call, int operand, const char *name, gstep_array *array) {
    int same_as = 0;
    while (same_as < operand && call->arrays[same_as] != array) same_as++;
    call->arrays[operand] = array;
    call->operands[operand] = array ? (struct operand){name, array->layout.type, array->layout.rank, same_as}
                                    : (struct operand){.same_as = operand};
    if (!array || array->storage.device == call->device) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "the input is on %s, but %s is on %s; copy it over", call->device->info.id,
                name ? name : "the output", array->storage.device->info.id);
}

static gstep_status add_arguments(struct call *call, const gstep_call *given) {
    int own = call->op->composition.parameter_count;
    memcpy(call->parameters, call->op->parameters, sizeof(word) * (size_t)own);
    memset(call->parameters + own, 0, sizeof(word) * (size_t)call->operand_count);
    for (int operand = FIRST_NAMED_OPERAND; operand < call->operand_count; operand++) {
        const gstep_argument *argument = &given->arguments[operand - FIRST_NAMED_OPERAND];
        if (!argument->name || (argument->type == GSTEP_REAL && !argument->array))
            return FAIL(GSTEP_ERROR_ARGUMENT, "an argument's name or array is NULL");
        if (argument->type == GSTEP_REAL) {
            TRY(add_array(call, operand, argument->name, argument->array));
            continue;
        }
        call->arrays[operand] = nullptr;
        call->operands[operand] =
            (struct operand){argument->name, is_float(argument->type) ? GSTEP_F64 : GSTEP_I64, -1, operand};
        call->parameters[own + operand] = argument_value(argument);
    }
    return GSTEP_OK;
}

// One launch, which may be queued.
static gstep_status run_direct(const struct call *call, const struct prepared *prepared, gstep_queue *queue) {
    const struct plan *plan = prepared->compilation.plan;
    word arguments[MOST_DIRECT_ARGUMENTS];
    struct buffer buffers[MOST_DIRECT_ARGUMENTS];
    if (prepared->seed == call->options->seed &&
        memcmp(prepared->parameters, call->parameters, sizeof(word) * (size_t)call->parameter_count) == 0)
        memcpy(arguments, prepared->arguments, sizeof(word) * (size_t)plan->arguments.count);
    else
        TRY(prepared_evaluate(prepared, call, arguments));
    for (int i = 0; i < plan->buffer_count; i++) {
        int operand =
            i < plan->slots.count ? plan->module->variables.at[plan->slots.at[i].variable].symbol : OPERAND_OUTPUT;
        buffers[i] = (struct buffer){array_memory(call->arrays[operand]), 0};
    }
    struct launch launch = {.plan = plan,
                            .kernel = prepared->compilation.kernel->loaded,
                            .arguments = arguments,
                            .buffers = buffers,
                            .flush = call->options->flush};
    return call->device->backend->run_direct(call->device, native_queue(queue), &launch);
}

// As a simulation that lasts for this call.
static gstep_status run_steps(struct call *call, const struct prepared *prepared, gstep_report *report, word *number) {
    const struct module *module = prepared->module;
    gstep_simulation simulation = {.module = module,
                                   .device = call->device,
                                   .options = *call->options,
                                   .extents = prepared->extents,
                                   .parameters = call->parameters,
                                   .arrays = call->arrays,
                                   .scalars = calloc((size_t)module->variables.count, sizeof(word))};
    if (!simulation.scalars) return OUT_OF_MEMORY();
    if (prepared->compilation.plan)
        simulation.executable =
            (struct executable){.compilation = &prepared->compilation, .length_class = length_class(call->steps)};
    gstep_status status = simulation_advance(&simulation, call->steps, report);
    *number = simulation.scalars[prepared->output - module->variables.at];
    executable_free(&simulation.executable);
    free(simulation.scalars);
    return status;
}

static gstep_status run(struct call *call, const struct prepared *prepared, const gstep_call *given, word *number) {
    bool is_direct = prepared->compilation.plan && prepared->compilation.plan->is_direct;
    gstep_queue *queue = is_direct ? given->queue : nullptr;
    gstep_report unwanted, *report = given->report ? given->report : &unwanted;
    *report = (gstep_report){.steps = is_direct, .schedule = schedule_name(SCHEDULE_PLAIN), .depth = 1};
    struct use uses[MOST_OPERANDS];
    int count = 0;
    enum user user = is_direct && !queue && call->arrays[OPERAND_INPUT]->is_staged ? USER_SMALL_KERNEL : USER_DEVICE;
    for (int i = 0; i < call->operand_count; i++)
        if (call->arrays[i])
            uses[count++] = (struct use){call->arrays[i], i == OPERAND_OUTPUT ? ACCESS_OVERWRITE : ACCESS_READ, user};
    TRY(uses_arrange(uses, &count));
    if (given->queue && !is_direct) TRY(gstep_queue_finish(given->queue));
    TRY(uses_begin(uses, count, queue));
    return uses_end(uses, count, queue,
                    is_direct ? run_direct(call, prepared, queue) : run_steps(call, prepared, report, number));
}

// Where a result goes. With no output, an array is put in `made`, or else a number in `number`.
struct result {
    gstep_layout *layout; // If it is given, nothing runs.
    gstep_array *output, **made;
    word number;
    gstep_type type;
};

static gstep_status deliver(struct call *call, const struct prepared *prepared, const gstep_call *given,
                            struct result *result) {
    bool is_number = prepared->output->kind == GSTEP_SCALAR;
    gstep_layout layout = is_number ? (gstep_layout){} : call->arrays[OPERAND_INPUT]->layout;
    layout.type = result->type = prepared->output->type;
    if (result->layout) {
        *result->layout = layout;
        return GSTEP_OK;
    }
    if (!result->output && !result->made && !is_number)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "the operator gives an array, not a number; end it with a reduction, such as sum(x)");
    if (result->made) TRY(gstep_array_create(call->device, &layout, result->made));
    if (result->made && !is_number) call->arrays[OPERAND_OUTPUT] = *result->made;
    TRY(run(call, prepared, given, &result->number));
    return result->made && is_number ? gstep_array_write(*result->made, 0, 1, &result->number) : GSTEP_OK;
}

static gstep_status perform_call(struct call *call, gstep_array *input, const gstep_call *given,
                                 struct result *result) {
    TRY(add_array(call, OPERAND_INPUT, nullptr, input));
    TRY(add_array(call, OPERAND_OUTPUT, nullptr, result->output));
    TRY(add_arguments(call, given));
    if (given->queue && given->queue->device != call->device)
        return FAIL(GSTEP_ERROR_ARGUMENT, "the queue is on %s, but the input is on %s; use a queue of that device",
                    given->queue->device->info.id, call->device->info.id);
    const struct prepared *prepared;
    TRY(prepared_obtain(call, &prepared));
    gstep_status status = deliver(call, prepared, given, result);
    prepared_release(prepared);
    return status;
}

static gstep_status perform(gstep_operator *op, gstep_array *input, int64_t steps, const gstep_call *given,
                            struct result *result) {
    static const gstep_call no_call;
    static const gstep_options no_options;
    if (!given) given = &no_call;
    if (!op || !input) return FAIL(GSTEP_ERROR_ARGUMENT, "an operator and its input are needed, and one is NULL");
    if (given->argument_count < 0 || given->argument_count > MOST_OPERANDS - FIRST_NAMED_OPERAND ||
        (given->argument_count && !given->arguments))
        return FAIL(GSTEP_ERROR_ARGUMENT, "a call takes a list of 0 to %d arguments",
                    MOST_OPERANDS - FIRST_NAMED_OPERAND);

    struct call call; // Not zeroed: it is large, and this is the path of every small call.
    word few_parameters[USUAL_PARAMETERS];
    call.op = op, call.device = input->storage.device, call.steps = steps;
    call.options = given->options ? given->options : &no_options;
    call.operand_count = FIRST_NAMED_OPERAND + given->argument_count;
    call.parameter_count = op->composition.parameter_count + call.operand_count;
    word *many_parameters =
        call.parameter_count > USUAL_PARAMETERS ? malloc(sizeof(word) * (size_t)call.parameter_count) : nullptr;
    if (call.parameter_count > USUAL_PARAMETERS && !many_parameters) return OUT_OF_MEMORY();
    call.parameters = many_parameters ? many_parameters : few_parameters;
    gstep_status status = perform_call(&call, input, given, result);
    free(many_parameters);
    return status;
}

gstep_status gstep_apply(gstep_operator *op, gstep_array *input, gstep_array *output, const gstep_call *call) {
    REQUIRE(output);
    return perform(op, input, 1, call, &(struct result){.output = output});
}

gstep_status gstep_apply_new(gstep_operator *op, gstep_array *input, const gstep_call *call, gstep_array **out) {
    REQUIRE(out);
    gstep_array *made = nullptr;
    gstep_status status = perform(op, input, 1, call, &(struct result){.made = &made});
    if (status) gstep_array_release(made);
    *out = status ? nullptr : made;
    return status;
}

gstep_status gstep_apply_layout(gstep_operator *op, gstep_array *input, const gstep_call *call, gstep_layout *out) {
    REQUIRE(out);
    return perform(op, input, 1, call, &(struct result){.layout = out});
}

gstep_status gstep_iterate(gstep_operator *op, gstep_array *array, int64_t steps, const gstep_call *call) {
    if (steps < 0) return FAIL(GSTEP_ERROR_ARGUMENT, "the number of steps is negative");
    return perform(op, array, steps, call, &(struct result){.output = array});
}

gstep_status gstep_reduce(gstep_operator *op, gstep_array *input, const gstep_call *call, double *result) {
    REQUIRE(result);
    struct result reduced = {};
    TRY(perform(op, input, 1, call, &reduced));
    *result = word_float(reduced.type, reduced.number);
    return GSTEP_OK;
}

gstep_status gstep_reduce_integer(gstep_operator *op, gstep_array *input, const gstep_call *call, int64_t *result) {
    REQUIRE(result);
    struct result reduced = {};
    TRY(perform(op, input, 1, call, &reduced));
    if (is_float(reduced.type)) return FAIL(GSTEP_ERROR_ARGUMENT, "the operator gives a float; use gstep_reduce()");
    *result = word_integer(reduced.type, reduced.number);
    return GSTEP_OK;
}
