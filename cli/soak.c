// `gridstep soak`: many threads make requests against a shared table, and each finishes requests that others began.
#include "vitals.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

constexpr int TABLE_CELLS = 1 << 20;
constexpr int MOST_CELLS = 1024;
constexpr int MAILBOXES = 16;
constexpr int USUAL_THREADS = 64;
constexpr int USUAL_REQUESTS = 100000;
constexpr int LEAST_WARM_UP = 10000;
constexpr int MOST_WARM_UPS = 12;
constexpr int SETTLED_BYTES = 64 << 10;

static const char *const texts[] = {"t(x) + k", "t(x + k) - x", "k*x - t(x)"};
static const int sizes[] = {1, 11, 257, MOST_CELLS};

struct request {
    int64_t number;
    gstep_operator *op;
    gstep_array *array;
};

struct soak {
    gstep_device *devices[MOST_DEVICES];
    gstep_array *tables[MOST_DEVICES];
    int device_count, threads;
    int first_used, used_count; // Of the devices, in this round.
    _Atomic(struct request *) mailboxes[MAILBOXES];
    _Atomic int64_t issued, checked;
    int64_t last;    // The round ends at this request,
    double deadline; // or at this time if it is not 0.
    atomic_bool failed;
};

/* A request follows from its number. */

static int32_t table_at(int32_t position) { return position * 31 % 1009; }
static int form_of(int64_t number) { return (int)(number % 3); }
static int size_of(int64_t number) { return sizes[number / 3 % 4]; }
static int32_t parameter_of(int64_t number) { return (int32_t)(number % 997); }
static int32_t input_of(int64_t number, int cell) {
    return (int32_t)((number * 7919 + cell * 613) % (TABLE_CELLS / 2));
}

static int32_t answer_to(int64_t number, int cell) {
    int32_t x = input_of(number, cell), k = parameter_of(number);
    return form_of(number) == 0 ? table_at(x) + k : form_of(number) == 1 ? table_at(x + k) - x : k * x - table_at(x);
}

// Reports only the first failure.
static bool succeeded(struct soak *soak, gstep_status status) {
    if (status && !atomic_exchange(&soak->failed, true)) check(status);
    return !status;
}

static gstep_status begin(struct soak *soak, struct request *request, gstep_queue *const *queues) {
    int64_t number = request->number;
    int device = soak->first_used + (int)(number / 12 % soak->used_count), size = size_of(number);
    int32_t values[MOST_CELLS];
    for (int cell = 0; cell < size; cell++) values[cell] = input_of(number, cell);
    gstep_argument k = gstep_integer_argument("k", parameter_of(number)),
                   table = gstep_array_argument("t", soak->tables[device]);
    gstep_call call = {&table, 1, number % 5 ? queues[device] : nullptr};
    gstep_status status = gstep_operator_parse(texts[form_of(number)], "edge", &k, 1, &request->op);
    if (!status)
        status = gstep_array_create(soak->devices[device], &(gstep_layout){GSTEP_I32, 1, {size}}, &request->array);
    if (!status) status = gstep_array_write(request->array, 0, (size_t)size, values);
    return status ? status : gstep_apply(request->op, request->array, request->array, &call);
}

static void finish(struct soak *soak, struct request *request) {
    if (!request) return;
    int32_t values[MOST_CELLS];
    int size = size_of(request->number);
    gstep_operator_release(request->op);
    if (!soak->failed && succeeded(soak, gstep_array_read(request->array, 0, (size_t)size, values))) {
        for (int cell = 0; cell < size; cell++)
            if (values[cell] != answer_to(request->number, cell) && !atomic_exchange(&soak->failed, true))
                complain("request %lld gave %d in element %d, not %d", (long long)request->number, values[cell], cell,
                         answer_to(request->number, cell));
        soak->checked++;
    }
    gstep_array_release(request->array);
    free(request);
}

static void *serve(void *context) {
    struct soak *soak = context;
    gstep_queue *queues[MOST_DEVICES] = {};
    for (int i = 0; i < soak->device_count; i++) succeeded(soak, gstep_queue_create(soak->devices[i], &queues[i]));
    while (!soak->failed && (soak->deadline == 0 || clock_seconds() < soak->deadline)) {
        int64_t number = soak->issued++;
        if (number >= soak->last) break;
        struct request *request = calloc(1, sizeof *request);
        if (!request) {
            if (!atomic_exchange(&soak->failed, true)) complain("out of memory");
            break;
        }
        request->number = number;
        succeeded(soak, begin(soak, request, queues));
        finish(soak, atomic_exchange(&soak->mailboxes[number % MAILBOXES], request));
    }
    for (int i = 0; i < soak->device_count; i++) gstep_queue_release(queues[i]);
    return nullptr;
}

// Runs for `seconds` if that is not 0, and then reads the vitals with nothing in flight.
static exit_status run_round(struct soak *soak, int64_t requests, double seconds, struct vitals *after) {
    pthread_t *threads = malloc(sizeof *threads * (size_t)soak->threads);
    if (!threads) return FAIL("out of memory");
    soak->last = seconds > 0 ? INT64_MAX : soak->issued + requests;
    soak->deadline = seconds > 0 ? clock_seconds() + seconds : 0;
    int started = 0;
    while (started < soak->threads && !pthread_create(&threads[started], nullptr, serve, soak)) started++;
    if (started < soak->threads && !atomic_exchange(&soak->failed, true))
        complain("only %d threads could be started; lower --threads", started);
    while (started) pthread_join(threads[--started], nullptr);
    free(threads);
    for (int i = 0; i < MAILBOXES; i++) finish(soak, atomic_exchange(&soak->mailboxes[i], nullptr));
    *after = vitals_read(soak->devices, soak->device_count);
    return soak->failed ? EXIT_FAILED_RUN : EXIT_OK;
}

// Drivers fill pools of their own for a while. A leak never settles, and then shows in the rounds that count.
static exit_status warm_up(struct soak *soak, int64_t requests, struct vitals *after) {
    // A device keeps a queue for each call that it has had at once, and only alone does it get every thread at once.
    for (soak->used_count = 1; soak->first_used < soak->device_count; soak->first_used++)
        TRY(run_round(soak, requests, 0, after));
    soak->first_used = 0, soak->used_count = soak->device_count;
    for (int round = 1; round < MOST_WARM_UPS; round++) {
        int64_t before = after->of[MEMORY_BYTES];
        TRY(run_round(soak, requests, 0, after));
        if (after->of[MEMORY_BYTES] - before < SETTLED_BYTES) break;
    }
    return EXIT_OK;
}

static exit_status open_devices(struct soak *soak, struct words names) {
    static int32_t table[TABLE_CELLS];
    for (int32_t position = 0; position < TABLE_CELLS; position++) table[position] = table_at(position);
    if (names.count > MOST_DEVICES) return REFUSE("`soak` takes at most %d devices", MOST_DEVICES);
    soak->device_count = names.count ? names.count : 1;
    for (int i = 0; i < soak->device_count; i++) {
        TRY(check(gstep_device_open(names.count ? names.at[i] : nullptr, &soak->devices[i])));
        TRY(check(
            gstep_array_create(soak->devices[i], &(gstep_layout){GSTEP_I32, 1, {TABLE_CELLS}}, &soak->tables[i])));
        TRY(check(gstep_array_write(soak->tables[i], 0, TABLE_CELLS, table)));
    }
    return EXIT_OK;
}

static exit_status perform(const struct options *options, struct soak *soak) {
    if (options->requests && options->seconds) return REFUSE("give --requests or --seconds, not both");
    TRY(open_devices(soak, options->devices));
    int64_t requests = options->requests ? options->requests : USUAL_REQUESTS;
    struct vitals readings[3] = {};
    TRY(warm_up(soak, requests / 20 > LEAST_WARM_UP ? requests / 20 : LEAST_WARM_UP, &readings[0]));
    soak->checked = 0;
    double start = clock_seconds();
    TRY(run_round(soak, requests / 2, 0.5 * (double)options->seconds, &readings[1]));
    TRY(run_round(soak, requests - requests / 2, 0.5 * (double)options->seconds, &readings[2]));
    double seconds = clock_seconds() - start;

    if (options->json) putchar('{');
    bool is_well = vitals_report(readings, options->json);
    if (options->json)
        printf("\"requests\": %lld, \"seconds\": %.6g, \"well\": %s}\n", (long long)soak->checked, seconds,
               is_well ? "true" : "false");
    else
        printf("%lld right answers from %d threads in %.3g s; %s\n", (long long)soak->checked, soak->threads, seconds,
               is_well ? "all is well" : "something grew");
    return is_well ? EXIT_OK : EXIT_FAILED_RUN;
}

exit_status soak_command(const struct options *options) {
    struct soak soak = {.threads = options->run.threads ? options->run.threads : USUAL_THREADS};
    exit_status status = perform(options, &soak);
    for (int i = 0; i < soak.device_count; i++) {
        gstep_array_release(soak.tables[i]);
        gstep_device_release(soak.devices[i]);
    }
    return status;
}
