#include "ranks/pieces.h"

#include "plan/planner.h"
#include "ranks/reach.h"

struct cutter {
    struct pieces *pieces;
    struct arena *arena;
    const struct segment *segment;
    struct rewriter rewriter;
    struct map levels; // Of each node: the most joint values on a path down from it.
};

static int level_of(const struct cutter *c, const struct node *node) { return map_number(&c->levels, node, 0); }

static void find_levels(struct cutter *c, const event_list *events) {
    EACH(assignment, c->segment->assignments) rewrite(&c->rewriter, assignment->value);
    EACH(event, *events) rewrite(&c->rewriter, event->value);
    EACH(node, c->rewriter.walk.order) {
        int level = 0;
        EACH_ARG(arg, *node) level = max_int(level, level_of(c, *arg));
        map_set_number(c->arena, &c->levels, *node, level + is_joint(&c->pieces->local, *node));
    }
}

static struct segment *segment_of(const struct piece *piece) { return piece->module.segments.at[0]; }

static struct piece *new_piece(struct cutter *c) {
    struct piece *piece = NEW(c->arena, struct piece, 1);
    struct segment *segment = NEW(c->arena, struct segment, 1);
    struct loop *loop = NEW(c->arena, struct loop, 1);
    if (c->arena->failed) return nullptr;
    *segment = (struct segment){.number = 1, .loop = loop};
    *loop = (struct loop){.first_segment = 1, .last_segment = 1};
    piece->module.step = loop;
    PUSH(c->arena, loop->body, (struct statement){.segment = segment});
    return PUSH(c->arena, piece->module.segments, segment) ? piece : nullptr;
}

static void assign(struct cutter *c, struct piece *piece, int variable, const struct node *value) {
    PUSH(c->arena, segment_of(piece)->assignments, (struct assignment){variable, value});
}

// `event.record` is the program's number for it.
static void add_record(struct cutter *c, struct piece *piece, struct event event) {
    PUSH(c->arena, piece->records, event.record);
    event.record = piece->module.records.count;
    PUSH(c->arena, piece->module.records, (struct record){0, event.value->type, event.every, event.slices});
    PUSH(c->arena, segment_of(piece)->events, event);
}

static void add_partial(struct cutter *c, struct piece *piece, const struct joint *joint) {
    struct local *local = &c->pieces->local;
    PUSH(c->arena, piece->joints, joint);
    if (is_cellwise(joint->node))
        add_record(c, piece,
                   (struct event){joint->partial, node_integer(&local->module.graph, GSTEP_I64, 1), -1,
                                  partial_slices(local, joint)});
    else
        assign(c, piece, joint->holder, joint->partial);
    if (joint->is_mine) assign(c, piece, joint->holder + 1, joint->is_mine);
}

// Adds the segment's work on the grid, or else that on scalars.
static void add_work(struct cutter *c, struct piece *piece, const event_list *events, bool on_grid) {
    EACH(assignment, c->segment->assignments) {
        if (is_cellwise(assignment->value) == on_grid)
            assign(c, piece, assignment->variable, rewrite(&c->rewriter, assignment->value));
    }
    EACH(event, *events) {
        if ((event->slices != nullptr) != on_grid) continue;
        struct event local = {rewrite(&c->rewriter, event->value), rewrite(&c->rewriter, event->every), event->record,
                              recorded_slices(&c->rewriter, event)};
        piece->has_until |= event->record < 0;
        if (event->record >= 0)
            add_record(c, piece, local);
        else
            PUSH(c->arena, segment_of(piece)->events, local);
    }
}

static bool keep(struct cutter *c, struct course *course, struct piece *piece) {
    if (!segment_of(piece)->assignments.count && !segment_of(piece)->events.count) return false;
    piece->number = c->pieces->all.count;
    course->has_joints |= piece->joints.count > 0;
    return PUSH(c->arena, c->pieces->all, piece) && PUSH(c->arena, course->pieces, piece);
}

static void add_course(struct cutter *c, struct course *course, const event_list *events) {
    struct walk walk = {.arena = c->arena, .is_leaf = is_same_all_run};
    segment_walk(&(struct segment){.assignments = c->segment->assignments, .events = *events}, &walk);
    int last = 1; // The level of the piece that writes the fields.
    EACH(node, walk.order) last = max_int(last, level_of(c, *node));
    EACH(assignment, c->segment->assignments) {
        if (is_cellwise(assignment->value)) last = max_int(last, level_of(c, assignment->value) + 1);
    }
    EACH(event, *events) {
        if (event->slices) last = max_int(last, level_of(c, event->value) + 1);
    }

    struct piece *piece = nullptr;
    for (int level = 1; level <= last && (piece = new_piece(c)); level++) {
        EACH(node, walk.order) {
            const struct joint *joint = joint_of(&c->rewriter, *node);
            if (joint && level_of(c, *node) == level) add_partial(c, piece, joint);
        }
        if (level < last) keep(c, course, piece);
    }
    struct piece *ending = piece && piece->joints.count ? new_piece(c) : piece;
    if (!ending) return;
    add_work(c, piece, events, true);
    add_work(c, ending, events, false);
    if (keep(c, course, piece)) course->writer = piece;
    piece->repeats =
        !course->has_joints && c->segment->loop->body.count == 1 && c->segment->loop != c->pieces->local.global->init;
    if (ending != piece) keep(c, course, ending);
    course->reach = segment_reach(c->arena, c->pieces->local.global, c->segment, events, &(int){});
}

static void cut_segment(struct pieces *pieces, const struct segment *segment) {
    struct local *local = &pieces->local;
    struct cutter c = {pieces, &local->module.arena, segment, {local, segment->loop == local->global->step}};
    struct segment_courses *courses = &pieces->segments[segment->number - 1];
    event_list all = {}, quiet = {};
    sort_events(&pieces->events, segment, &(event_list){}, &(event_list){}, &all);
    find_levels(&c, &all);
    EACH(event, all) {
        event_list *list = level_of(&c, event->value) ? &courses->rare : &quiet;
        PUSH(c.arena, *list, *event);
        if (event->record >= 0) pieces->regions[event->record] = event->slices;
    }
    add_course(&c, &courses->quiet, &quiet);
    if (courses->rare.count) add_course(&c, &courses->due, &all);
}

// Arrays that the piece does not use lose their symbols, so that it needs no memory for them.
static void complete(struct local *local, struct piece *piece) {
    struct arena *arena = &local->module.arena;
    struct module own = piece->module, *module = &piece->module;
    struct variable *variables = NEW(arena, struct variable, local->module.variables.count);
    struct walk walk = {.arena = arena, .is_leaf = is_same_all_run};
    segment_walk(segment_of(piece), &walk);
    if (arena->failed) return;
    *module = local->module;
    module->records = own.records, module->segments = own.segments, module->step = own.step;
    module->variables.at = variables;
    for (int i = 0; i < module->variables.count; i++) {
        variables[i] = local->module.variables.at[i];
        if (variables[i].kind != GSTEP_SCALAR) variables[i].kind = GSTEP_TABLE, variables[i].symbol = -1;
    }
    piece->suits_host = true;
    EACH(event, segment_of(piece)->events) piece->suits_host &= !event->slices;
    EACH(item, walk.order) {
        const struct node *node = *item;
        if (is_field_value(node) && node->index >= 0) variables[node->index] = local->module.variables.at[node->index];
        piece->suits_host &= is_setting(node) || !(is_cellwise(node) || op_is_maths(node->op));
    }
}

gstep_status pieces_create(struct pieces *pieces, const struct module *global, const struct division *division) {
    struct local *local = &pieces->local;
    struct arena *arena = &local->module.arena;
    local_start(local, global, cut_axes(division));
    pieces->events = (struct plan){.graph = {&pieces->events.arena, &global->graph, .limit = MOST_OPERATIONS},
                                   .module = global,
                                   .block = global->step,
                                   .cells = box_cells(whole_grid_box(division))};
    pieces->segments = NEW(arena, struct segment_courses, global->segments.count);
    pieces->regions = NEW(arena, const struct slice *, global->records.count);
    EACH(segment, global->segments) {
        if (!graph_failed(&local->module.graph)) cut_segment(pieces, *segment);
    }
    EACH(piece, pieces->all) {
        if (!graph_failed(&local->module.graph)) complete(local, *piece);
    }
    TRY(arena_status(arena));
    TRY(arena_status(&pieces->events.arena));
    if (!local->module.graph.full) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_SOURCE, "%s: the program is too large to divide among ranks; use `repeat` for long loops",
                global->source->file_name);
}

void pieces_free(struct pieces *pieces) {
    arena_free(&pieces->local.module.arena);
    arena_free(&pieces->events.arena);
}
