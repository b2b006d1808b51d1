// Calls of operators, lowered, planned and compiled, in a bounded cache.
#include "runtime/operator.h"

#include "support/hash.h"
#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

constexpr int BUCKETS = 256;
constexpr int MOST_PER_DEVICE = 128;

struct entry {
    struct prepared prepared;
    atomic_int references; // The cache's, and each call's.
    struct cache_key key;
    gstep_device *device;
    gstep_operator *op; // The module points into its text.
    struct arena arena;
    uint64_t last_use;
    struct entry *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry *buckets[BUCKETS];
static uint64_t uses;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }
static void watch_forks(void) { pthread_atfork(lock, unlock, unlock); }

static uint64_t hash_text(const char *text) { return text ? XXH3_64bits(text, strlen(text)) : 0; }

static struct cache_key key_of(const struct call *call) {
    const gstep_options *options = call->options;
    uint64_t words[8 + MOST_OPERANDS * (2 + GSTEP_MAX_RANK)], *next = words;
    *next++ = call->op->structure.high, *next++ = call->op->structure.low;
    *next++ = (uintptr_t)call->device, *next++ = hash_text(options->schedule);
    *next++ = (uint64_t)options->threads << 32 | (uint64_t)(call->steps ? length_class(call->steps) : 0) << 16 |
              (uint64_t)(uint8_t)options->real << 8 |
              (uint64_t)(options->strict << 2 | options->flush << 1 | options->stop_at_nonfinite);
    for (int i = 0; i < call->operand_count; i++) {
        const struct operand *operand = &call->operands[i];
        *next++ = hash_text(operand->name);
        *next++ = (uint64_t)operand->type << 16 | (uint64_t)(operand->rank + 1) << 8 | (uint64_t)operand->same_as;
        for (int axis = 0; call->arrays[i] && axis < operand->rank; axis++)
            *next++ = (uint64_t)call->arrays[i]->layout.shape[axis];
    }
    XXH128_hash_t hash = XXH3_128bits(words, sizeof *words * (size_t)(next - words));
    return (struct cache_key){hash.high64, hash.low64};
}

/* Preparing */

static gstep_status find_extents(struct entry *entry, const struct call *call) {
    const struct module *module = entry->prepared.module;
    const gstep_array *input = call->arrays[OPERAND_INPUT];
    int64_t *extents = entry->prepared.extents = NEW(&entry->arena, int64_t, module->extents.count);
    TRY(arena_status(&entry->arena));
    extents[AXIS_Z] = extents[AXIS_Y] = 1, extents[AXIS_X] = (int64_t)input->count;
    for (int position = 0; position < module->rank && module->rank > 1; position++)
        extents[axis_at(module->rank, position)] = input->layout.shape[position];

    EACH(variable, module->variables) {
        const gstep_array *array = variable->symbol < 0 ? nullptr : call->arrays[variable->symbol];
        if (!array) continue;
        const gstep_layout *layout = &array->layout;
        for (int position = 0; position < variable->rank && variable->kind == GSTEP_TABLE; position++)
            extents[variable->extents[axis_at(variable->rank, position)]] = layout->shape[position];
        if (variable->kind == GSTEP_FIELD && (layout->rank != input->layout.rank ||
                                              memcmp(layout->shape, input->layout.shape, sizeof layout->shape) != 0))
            return FAIL(GSTEP_ERROR_ARGUMENT, "the input is %s, but %s is %s; give arrays of one shape",
                        shape_text(&entry->arena, input->layout.shape, input->layout.rank), variable->name,
                        shape_text(&entry->arena, layout->shape, layout->rank));
    }
    return GSTEP_OK;
}

gstep_status prepared_evaluate(const struct prepared *prepared, const struct call *call, word *arguments) {
    struct arena arena = {};
    struct evaluator evaluator = {.settings = {call->parameters, prepared->extents, call->options->seed},
                                  .walk.arena = &arena};
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status = module_check(prepared->module, &evaluator);
    if (!status && arguments) evaluate_arguments(prepared->compilation.plan, &evaluator, arguments);
    os_leave_float_mode(float_mode);
    if (!status) status = arena_status(&arena);
    arena_free(&arena);
    return status;
}

static gstep_status compile(struct entry *entry, const struct call *call, struct shape forced) {
    struct prepared *prepared = &entry->prepared;
    struct plan_request request = {.module = prepared->module,
                                   .block = prepared->module->step,
                                   .target = &prepared->target,
                                   .steps = call->steps,
                                   .settings = {call->parameters, prepared->extents, call->options->seed},
                                   .forced = forced,
                                   .is_single_step = call->steps == 1};
    if (request.is_single_step && !forced.schedule) request.forced.schedule = SCHEDULE_PLAIN;
    TRY(compilation_create(call->device, request, LOADED, &prepared->compilation));
    prepared->parameters = NEW(&entry->arena, word, call->parameter_count);
    prepared->arguments = NEW(&entry->arena, word, prepared->compilation.plan->arguments.count);
    TRY(arena_status(&entry->arena));
    memcpy(prepared->parameters, call->parameters, sizeof(word) * (size_t)call->parameter_count);
    prepared->seed = call->options->seed;
    return prepared_evaluate(prepared, call, prepared->arguments);
}

static gstep_status prepare(struct entry *entry, const struct call *call) {
    struct prepared *prepared = &entry->prepared;
    const struct operand *input = &call->operands[OPERAND_INPUT];
    struct shape forced;
    if (call->options->stop_at_nonfinite)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "only a program can stop at the first NaN or infinity; write the operator as one");
    TRY(apply_options(call->device, call->options, call->op->composition.looks_around ? min_int(input->rank, AXES) : 1,
                      &prepared->target, &forced));
    gstep_type real = call->options->real ? call->options->real : is_float(input->type) ? input->type : GSTEP_F32;
    TRY(composition_lower(&(struct composition_request){&call->op->composition, call->operands, call->operand_count,
                                                        real, call->options->strict},
                          &prepared->module));
    const struct segment *step = prepared->module->segments.at[0];
    prepared->output = &prepared->module->variables.at[step->assignments.at[0].variable];
    TRY(find_extents(entry, call));
    TRY(prepared_evaluate(prepared, call, nullptr));
    return call->device->backend->load ? compile(entry, call, forced) : GSTEP_OK;
}

/* The cache */

void prepared_release(const struct prepared *prepared) {
    struct entry *entry = (struct entry *)prepared;
    if (!entry || !is_last_reference(&entry->references)) return;
    compilation_free(&entry->prepared.compilation);
    module_free(entry->prepared.module);
    operator_drop(entry->op);
    arena_free(&entry->arena);
    free(entry);
}

static struct entry *find(struct cache_key key) {
    lock();
    struct entry *entry = buckets[key.low % BUCKETS];
    while (entry && (entry->key.low != key.low || entry->key.high != key.high)) entry = entry->next;
    if (entry) retain(&entry->references), entry->last_use = ++uses;
    unlock();
    return entry;
}

// Drops the device's least recently used entry, if it has more than `kept`.
static bool evict_one(const gstep_device *device, int kept) {
    struct entry **oldest = nullptr, *evicted = nullptr;
    lock();
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        for (struct entry **link = &buckets[bucket]; *link; link = &(*link)->next) {
            if ((*link)->device != device) continue;
            kept--;
            if (!oldest || (*link)->last_use < (*oldest)->last_use) oldest = link;
        }
    }
    if (oldest && kept < 0) evicted = *oldest, *oldest = evicted->next;
    unlock();
    prepared_release(evicted ? &evicted->prepared : nullptr);
    return evicted;
}

void prepared_calls_forget(const gstep_device *device) {
    while (evict_one(device, 0)) continue;
}

// Callers that miss at the same time each add an entry, but share its compilation. The spare ones age out.
gstep_status prepared_obtain(const struct call *call, const struct prepared **out) {
    struct cache_key key = key_of(call);
    struct entry *entry = find(key);
    *out = entry ? &entry->prepared : nullptr;
    if (entry) return GSTEP_OK;

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (!(entry = malloc(sizeof *entry))) return OUT_OF_MEMORY();
    *entry = (struct entry){.references = 1, .key = key, .device = call->device, .op = call->op};
    retain(&call->op->references);
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status = prepare(entry, call);
    os_leave_float_mode(float_mode);
    if (status) {
        prepared_release(&entry->prepared);
        return status;
    }
    retain(&entry->references);
    lock();
    entry->last_use = ++uses;
    entry->next = buckets[key.low % BUCKETS];
    buckets[key.low % BUCKETS] = entry;
    unlock();
    evict_one(call->device, MOST_PER_DEVICE);
    *out = &entry->prepared;
    return GSTEP_OK;
}
