// A run: the host walks the program's loops, runs their pieces, and exchanges halos whenever those are used up.
#include "ranks/spread.h"

#include "support/hash.h"
#include "support/integers.h"

#include <math.h>
#include <string.h>

struct stepper {
    struct spread *s;
    struct evaluator evaluator;
    gstep_report *report;
    bool is_cancelled;
    int64_t passes;  // Since the ranks last compared notes,
    double noted_at; // which was at this time.
};

// Ranks learn of each other's failures and cancellations about as often as a launch would end.
static gstep_status compare_notes(struct stepper *stepper) {
    enum { IS_SOUND, GOES_ON, PASSES, NOTES, MOST_GROWTH = 4 };
    struct spread *s = stepper->s;
    double fitting = (double)stepper->passes * fmin(LAUNCH_SECONDS / (os_seconds() - stepper->noted_at), MOST_GROWTH);
    int64_t notes[NOTES] = {!s->status, !should_cancel(s->whole, s->whole->step), (int64_t)fmin(fitting, 0x1p40)};
    s->transport.lowest(s->transport.context, notes, NOTES);
    stepper->is_cancelled |= !notes[GOES_ON];
    s->passes_between_notes = max_i64(notes[PASSES], 1);
    stepper->passes = 0, stepper->noted_at = os_seconds();
    return notes[IS_SOUND] ? GSTEP_OK : agree_on_status(s);
}

static void account_for(struct stepper *stepper, const struct piece *piece, const gstep_report *report) {
    stepper->report->compile_seconds += report->compile_seconds;
    stepper->s->traffic.compute_seconds += report->run_seconds;
    if (piece == stepper->s->busiest->writer && report->schedule)
        stepper->report->schedule = report->schedule, stepper->report->depth = report->depth;
}

// `*passes` becomes fewer if an `until` stops it.
static gstep_status run_course(struct stepper *stepper, const struct course *course, int64_t done, int64_t *passes,
                               bool *stopped) {
    struct spread *s = stepper->s;
    if (!course->writer) return GSTEP_OK;
    if (halos_room(s, &course->reach) < min_i64(*passes, course == s->busiest ? s->pace.halo_steps : 1))
        halos_exchange(s);
    int64_t room = halos_room(s, &course->reach);
    *passes = min_i64(*passes, room);
    bool overlaps = s->pace.overlaps && course == s->busiest && *passes == room;
    EACH(item, course->pieces) {
        const struct piece *piece = *item;
        gstep_report report = {};
        if (overlaps)
            run_overlapped(s, done, *passes, &report);
        else
            ATTEMPT(s, block_run(&s->part, piece, done, *passes, &report));
        account_for(stepper, piece, &report);
        ATTEMPT(s, recordings_take(s, piece));
        if (piece->joints.count) TRY(joints_combine(s, piece));
        if (!piece->has_until) continue;
        TRY(agree_on_status(s)); // A rank that has failed cannot tell whether the others have stopped.
        *stopped = report.stopped, *passes = report.steps;
    }
    if (!overlaps) halos_spend(s, course, *passes);
    return GSTEP_OK;
}

// Runs it at least once, and at most `*passes` times.
static gstep_status run_segment(struct stepper *stepper, const struct segment *segment, int64_t done, int64_t *passes,
                                bool *stopped) {
    struct spread *s = stepper->s;
    const struct segment_courses *courses = &s->pieces.segments[segment->number - 1];
    EACH(event, courses->rare) {
        int64_t every = evaluate_integer(&stepper->evaluator, event->every);
        *passes = min_i64(*passes, every - 1 - done % every);
    }
    const struct course *course = *passes ? &courses->quiet : &courses->due;
    *passes = course->has_joints ? 1 : min_i64(*passes, round_up(s->passes_between_notes, s->pace.halo_steps));
    s->part.scalars[s->pieces.local.step_holder].as_i64 = s->whole->step;
    TRY(run_course(stepper, course, done, passes, stopped));
    stepper->passes += *passes;
    return GSTEP_OK;
}

static gstep_status run_loop(struct stepper *stepper, const struct loop *loop, int64_t *done, int64_t limit,
                             bool *stopped) {
    bool is_step = loop == stepper->s->whole->module->step;
    while (*done < limit && !*stopped && !(is_step && stepper->is_cancelled)) {
        int64_t passes = loop->body.count == 1 ? limit - *done : 1;
        EACH(statement, loop->body) {
            TRY(statement->segment
                    ? run_segment(stepper, statement->segment, *done, &passes, stopped)
                    : run_loop(stepper, statement->loop, &(int64_t){},
                               evaluate_integer(&stepper->evaluator, statement->loop->count), &(bool){false}));
        }
        *done += passes;
        if (stepper->passes >= stepper->s->passes_between_notes) TRY(compare_notes(stepper));
    }
    return GSTEP_OK;
}

/* The start and the end of a run */

static void hand_settings_to(const struct spread *s, struct block *block) {
    if (!block->parameters) return;
    memcpy(block->parameters, s->whole->parameters, sizeof(word) * (size_t)s->whole->module->parameters.count);
    share_recordings(s, block);
}

// All that steers the run is evaluated here, so that no rank can fail to later.
static gstep_status prepare(struct stepper *stepper, int64_t steps) {
    struct spread *s = stepper->s;
    const struct module *module = s->whole->module;
    if (s->is_broken)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "an earlier run failed midway, so the ranks are out of step; use a new simulation");
    TRY(check_steps(s->whole, steps));
    TRY(module_check(module, &stepper->evaluator));
    TRY(recordings_prepare(s, &stepper->evaluator));
    EACH(segment, module->segments) {
        if ((*segment)->loop->count) evaluate_setting(&stepper->evaluator, (*segment)->loop->count);
        EACH(event, (*segment)->events) evaluate_setting(&stepper->evaluator, event->every);
    }
    TRY(arena_status(stepper->evaluator.walk.arena));
    hand_settings_to(s, &s->part);
    for (int i = 0; i < AXES * SIDES; i++) hand_settings_to(s, &s->halos.strips[i / SIDES][i % SIDES]);
    return GSTEP_OK;
}

// The payload of a NaN may differ between devices.
static uint64_t hash_state(const gstep_simulation *whole, int64_t steps) {
    const struct module *module = whole->module;
    uint64_t hash = XXH3_64bits((int64_t[]){steps, whole->step, whole->is_started}, 3 * sizeof(int64_t));
    hash = XXH3_64bits_withSeed(whole->parameters, sizeof(word) * (size_t)module->parameters.count, hash);
    for (int i = 0; i < module->variables.count; i++) {
        const struct variable *variable = &module->variables.at[i];
        if (variable->kind == GSTEP_SCALAR && variable->symbol >= 0 &&
            !isnan(word_float(variable->type, whole->scalars[i])))
            hash = XXH3_64bits_withSeed(&whole->scalars[i], sizeof(word), hash);
    }
    return hash;
}

static gstep_status run_blocks(struct stepper *stepper, int64_t steps) {
    enum { KEEPS_HALOS, GOES_ON, NOTES };
    struct spread *s = stepper->s;
    gstep_simulation *whole = s->whole;
    int64_t notes[NOTES] = {!s->halos.is_overwritten, !whole->is_cancelled};
    s->transport.lowest(s->transport.context, notes, NOTES);
    if (!notes[KEEPS_HALOS]) halos_discard(s);
    s->halos.is_overwritten = false;
    stepper->is_cancelled = !notes[GOES_ON];

    if (!notes[KEEPS_HALOS]) TRY(copies_refresh(s));
    if (whole->module->init && !whole->is_started) {
        TRY(run_loop(stepper, whole->module->init, &(int64_t){}, 1, &(bool){false}));
        TRY(copies_refresh(s));
    }
    whole->is_started = true;
    TRY(run_loop(stepper, whole->module->step, &whole->step, whole->step + steps, &stepper->report->stopped));
    TRY(agree_on_status(s));
    return recordings_gather(s);
}

static gstep_status run_together(struct stepper *stepper, int64_t steps, gstep_status status) {
    struct spread *s = stepper->s;
    gstep_simulation *whole = s->whole;
    gstep_report *report = stepper->report;
    TRY(agree_on_hash(&s->transport, status ? status : prepare(stepper, steps), hash_state(whole, steps),
                      "their steps, parameters or scalars"));
    double began = stepper->noted_at = os_seconds();
    whole->run_start = whole->step;
    status = run_blocks(stepper, steps);
    s->is_broken = status;
    whole->is_cancelled = false;
    report->steps = whole->step - whole->run_start;
    report->cancelled = stepper->is_cancelled && report->steps < steps && !report->stopped;
    report->run_seconds = os_seconds() - began - report->compile_seconds;
    return status;
}

gstep_status spread_run(gstep_simulation *simulation, int64_t steps, gstep_report *report) {
    struct arena arena = {};
    struct stepper stepper = {simulation->spread, {simulation_settings(simulation), .walk.arena = &arena}, report};
    gstep_status held = uses_begin(simulation->uses.at, simulation->uses.count, nullptr);
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status = run_together(&stepper, steps, held);
    os_leave_float_mode(float_mode);
    arena_free(&arena);
    return held ? status : uses_end(simulation->uses.at, simulation->uses.count, nullptr, status);
}
