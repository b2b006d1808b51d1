// Long runs try other shapes on their own steps, which give the same bits, and keep the fastest in the disk cache.
//
// A trial costs a compilation, so one is due only after the run has lasted many times as long as that.
#include "runtime/simulation.h"

#include <math.h>

constexpr double TRIAL_SECONDS = 0.2;
constexpr double LEAST_COMPILE_SECONDS = 0.25; // The last kernel may have come from a cache.
constexpr double USUAL_SHARE = 0.05;
constexpr double NOISE = 1.03;
constexpr int LEAST_PASSES = 16;
constexpr int MOST_SLOWER_ESTIMATE = 2;

// Each trial changes one thing, and leaves the rest to the planner.
static const struct change {
    enum schedule schedule; // SCHEDULE_AUTO keeps the present one.
    double depth, patch;    // Factors.
} changes[] = {
    {SCHEDULE_RESIDENT}, {SCHEDULE_TILES}, {SCHEDULE_STREAM}, {SCHEDULE_WAVEFRONT},
    {SCHEDULE_PIPELINE}, {SCHEDULE_PLAIN}, {.depth = 0.67},   {.depth = 1.5},
    {.patch = 0.5},      {.patch = 2},     {.depth = 0.75},   {.depth = 1.25},
};
enum { TRIALS = sizeof changes / sizeof *changes };

static double tuning_share(void) {
    const char *text = os_environment("GRIDSTEP_TUNING");
    return text ? os_parse_double(text, nullptr) : USUAL_SHARE;
}

static struct cache_key key_of(struct arena *arena, const gstep_device *device, const gstep_options *options,
                               const struct plan_request *request) {
    struct code code = generated_code(
        arena_format(arena, "tuning %s %s %s %d %d %d %d\n%s", GSTEP_VERSION, device->info.name,
                     shape_text(arena, request->settings.extents, AXES), request->module->real, options->strict,
                     options->flush, request->target->processors, request->module->source->text));
    return cache_key_of(device, &code);
}

struct lesson recall_lesson(const gstep_device *device, const gstep_options *options,
                            const struct plan_request *request) {
    struct arena arena = {};
    struct lesson lesson = {};
    if (tuning_share() > 0) cache_recall(&arena, key_of(&arena, device, options, request), &lesson, sizeof lesson);
    arena_free(&arena);
    return lesson;
}

struct shape learnt_shape(const struct lesson *lesson, int64_t steps) {
    return steps / LEAST_PASSES >= lesson->depth ? lesson->best : (struct shape){};
}

static struct shape changed(struct shape present, const struct change *change) {
    struct shape shape = {change->schedule ? change->schedule : present.schedule,
                          (int)lround(present.depth * change->depth)};
    shape.patch[AXIS_X] = (int)lround(present.patch[AXIS_X] * change->patch);
    return shape;
}

static bool are_alike(struct shape a, struct shape b) {
    return a.schedule == b.schedule && a.depth == b.depth && a.patch[AXIS_X] == b.patch[AXIS_X];
}

// Moves on to the next change that the planner accepts and does not rule out. False if none is left.
static bool find_trial(gstep_simulation *simulation, int64_t steps, struct shape *out) {
    const struct plan *present = simulation->executable.compilation->plan;
    struct plan_request request = simulation_request(simulation, present->block, steps);
    for (int *tried = &simulation->tuning.lesson.tried; *tried < TRIALS; ++*tried) {
        const struct change *change = &changes[*tried];
        struct plan *plan;
        *out = request.forced = changed(plan_shape(present), change);
        bool reorders_sums = present->orders_sums && plan_is_resident(present) && !change->schedule;
        if (reorders_sums || plan_create(&request, &plan)) continue;
        bool is_promising = !are_alike(plan_shape(plan), plan_shape(present)) &&
                            plan->step_seconds < MOST_SLOWER_ESTIMATE * present->step_seconds;
        plan_free(plan);
        if (is_promising) return true;
    }
    return false;
}

struct run {
    gstep_simulation *simulation;
    struct evaluator *evaluator;
    gstep_report *report;
    int64_t steps, last_step;
};

static bool is_over(const struct run *run) {
    return run->report->stopped || run->simulation->is_cancelled || run->simulation->step >= run->last_step;
}

// Runs in the shape for about `seconds`, and gives the time of a step.
static gstep_status run_for(const struct run *run, struct shape shape, double seconds, double *step_seconds) {
    gstep_simulation *simulation = run->simulation;
    struct tuning *tuning = &simulation->tuning;
    double began = os_seconds();
    TRY(executable_prepare(simulation, &simulation->executable, simulation->module->step, run->steps, shape));
    double prepared = os_seconds();
    int64_t first_step = simulation->step;
    run->report->compile_seconds += prepared - began;
    tuning->compile_seconds = fmax(tuning->compile_seconds, prepared - began);
    tuning->pause_at = prepared + seconds;
    gstep_status status =
        executable_run(simulation, &simulation->executable, run->evaluator, run->last_step, &run->report->stopped);
    tuning->pause_at = 0;
    double taken = os_seconds() - prepared;
    tuning->seconds_since_trial += taken;
    run->report->run_seconds += taken;
    *step_seconds = taken / (double)(simulation->step - first_step);
    return status;
}

static gstep_status try_next_shape(const struct run *run, double best_seconds) {
    gstep_simulation *simulation = run->simulation;
    struct lesson *lesson = &simulation->tuning.lesson;
    struct shape shape;
    double seconds;
    // A shape that cannot be compiled, or needs too much memory, just loses.
    if (find_trial(simulation, run->steps, &shape)) {
        double began = os_seconds();
        bool is_ready =
            !executable_prepare(simulation, &simulation->executable, simulation->module->step, run->steps, shape);
        run->report->compile_seconds += os_seconds() - began;
        simulation->tuning.compile_seconds = os_seconds() - began;
        if (is_ready) TRY(run_for(run, shape, TRIAL_SECONDS, &seconds));
        if (is_over(run)) return GSTEP_OK;
        if (is_ready && seconds * NOISE < best_seconds)
            lesson->best = shape, lesson->best.is_advice = true,
            lesson->depth = plan_shape(simulation->executable.compilation->plan).depth;
        lesson->tried++;
    }
    simulation->tuning.seconds_since_trial = 0;
    struct arena arena = {};
    struct plan_request request = simulation_request(simulation, simulation->module->step, run->steps);
    cache_remember(&arena, key_of(&arena, simulation->device, &simulation->options, &request), lesson, sizeof *lesson);
    arena_free(&arena);
    return GSTEP_OK;
}

gstep_status run_and_tune(gstep_simulation *simulation, struct evaluator *evaluator, int64_t steps,
                          gstep_report *report) {
    const struct run run = {simulation, evaluator, report,
                            simulation->planned_steps ? simulation->planned_steps : steps, simulation->step + steps};
    struct tuning *tuning = &simulation->tuning;
    double share = simulation->program && !simulation->forced.schedule ? tuning_share() : 0, step_seconds;
    if (!(share > 0)) return run_for(&run, simulation->forced, INFINITY, &step_seconds);
    if (!tuning->is_recalled) {
        struct plan_request request = simulation_request(simulation, simulation->module->step, steps);
        tuning->lesson = recall_lesson(simulation->device, &simulation->options, &request);
        tuning->is_recalled = true;
    }
    for (bool has_time = true; !is_over(&run);) {
        double wait = fmax(tuning->compile_seconds, LEAST_COMPILE_SECONDS) / share - tuning->seconds_since_trial;
        TRY(run_for(&run, learnt_shape(&tuning->lesson, steps),
                    has_time && tuning->lesson.tried < TRIALS ? fmax(wait, TRIAL_SECONDS) : INFINITY, &step_seconds));
        has_time = (double)(run.last_step - simulation->step) * step_seconds > 2 * TRIAL_SECONDS;
        if (has_time && !is_over(&run)) TRY(try_next_shape(&run, step_seconds));
    }
    return GSTEP_OK;
}
