// Cuts a step into levels.
#include "plan/chain.h"

#include "support/integers.h"

#include <limits.h>

constexpr int MOST_CHAIN_NODES = 4000;
constexpr int MOST_LEVELS = 32;
constexpr int RECORD_WORK = 2;

struct builder {
    struct arena *arena;
    struct graph *graph;
    const struct module *module;
    struct chain *chain;
    struct walk walk;
    struct map reduced; // From a reduction to the node that it folds.
    int *levels;
    bool *recomputed; // Cheap functions of the coordinates are worked out again wherever they are needed.
    struct map values;
};

struct level_filter {
    const struct builder *builder;
    int level;
};

// Whether it needs other cells of its argument.
static bool looks_around(const struct node *node) { return node->op == OP_SHIFT || is_fold(node); }

static bool is_grid_reduction(const struct node *node) { return node->op == OP_REDUCE && !is_cellwise(node); }

static bool is_level_input(const struct node *node, const void *context) {
    const struct level_filter *filter = context;
    if (!is_cellwise(node) || node->op == OP_LOAD || looks_around(node)) return true;
    int place = walk_place(&filter->builder->walk, node);
    return filter->builder->levels[place] < filter->level && !filter->builder->recomputed[place];
}

// Whether it only chooses among reads by a rule, so that reading again costs less than keeping it.
static bool is_read_at_wall(const struct builder *b, const struct node *node) {
    if (node->op != OP_SELECT || !op_is_coordinate(node->args[0]->op)) return false;
    EACH_ARG(arg, node) {
        bool is_read = !is_cellwise(*arg) || is_field_value(*arg) || (*arg)->op == OP_SHIFT;
        if (!is_read && !b->recomputed[walk_place(&b->walk, *arg)]) return false;
    }
    return true;
}

// Versions and shifted values come as early as they can; the rest as late, so that little is kept between levels.
static int assign_levels(struct builder *b) {
    int count = b->walk.order.count, level_count = 0;
    int *earliest = NEW(b->arena, int, count);
    bool *pinned = NEW(b->arena, bool, count);
    if (!pinned || !earliest) return 0;
    for (int i = 0; i < count; i++) {
        const struct node *node = b->walk.order.at[i];
        b->levels[i] = INT_MAX;
        if (map_has(&b->reduced, node))
            earliest[i] = earliest[walk_place(&b->walk, map_pointer(&b->reduced, node))] + 1;
        if (walk_stops_at(&b->walk, node)) continue;
        EACH_ARG(arg, node) earliest[i] = max_int(earliest[i], earliest[walk_place(&b->walk, *arg)]);
        if (!is_cellwise(node)) continue;
        pinned[i] = node->op == OP_VERSION;
        b->recomputed[i] = op_is_coordinate(node->op) || (op_is_pure(node->op) && node_work(node) <= 2);
        EACH_ARG(arg, node) {
            if (!is_neighbourly(node, arg)) continue;
            int below = walk_place(&b->walk, *arg);
            bool starts_level = looks_around(node) && (*arg)->op != OP_LOAD;
            pinned[below] |= starts_level;
            earliest[i] = max_int(earliest[i], earliest[below] + starts_level);
            b->recomputed[i] &= b->recomputed[below];
        }
        b->recomputed[i] |= !node->vectorised;
    }
    for (int i = count - 1; i >= 0; i--) {
        const struct node *node = b->walk.order.at[i];
        if (!is_cellwise(node)) continue;
        if (pinned[i]) {
            b->levels[i] = earliest[i];
            level_count = max_int(level_count, earliest[i] + 1);
        }
        EACH_ARG(arg, node) {
            int *below = &b->levels[walk_place(&b->walk, *arg)];
            *below = min_int(*below, b->levels[i]);
        }
    }
    return level_count;
}

static const struct node *load_of(const struct builder *b, const struct node *field_value, gstep_type type) {
    return graph_add(b->graph, (struct node){.op = OP_LOAD,
                                             .type = type,
                                             .index = field_value->index,
                                             .segment = field_value->segment,
                                             .variation = VARIES_BY_CELL});
}

static int value_of(struct builder *b, const struct node *node) {
    struct chain *chain = b->chain;
    int value = map_number(&b->values, node, -1);
    if (value >= 0) return value;
    value = chain->values.count;
    int level = node->op == OP_LOAD ? -1 : b->levels[walk_place(&b->walk, node)];
    if (!PUSH(b->arena, chain->values,
              (struct chain_value){.node = node, .level = level, .reads.reached = true, .parked_as = -1}))
        return 0;
    map_set_number(b->arena, &b->values, node, value);
    if (level < 0)
        PUSH(b->arena, chain->fields,
             (struct chain_field){value, value, load_of(b, node, variable_of(b->module, node)->type)});
    else
        PUSH(b->arena, chain->levels.at[level].results, value);
    return value;
}

// Whether it is a constant away from walls. `known` holds the nodes that have been found to be.
static bool is_wall_test(const struct node *node, const struct map *known) {
    if (node->op == OP_NOT || node->op == OP_AND)
        return map_has(known, node->args[0]) && (!node->args[1] || map_has(known, node->args[1]));
    return node->op == OP_BELOW || node->op == OP_AT;
}

static void add_read(struct builder *b, struct level *level, const struct node *node, struct guards guards) {
    struct chain_read read = {node,
                              value_of(b, looks_around(node) ? node->args[0] : node),
                              {node->offset[0], node->offset[1], node->offset[2]},
                              guards};
    if (!PUSH(b->arena, level->reads, read) || b->arena->failed) return;
    struct chain_value *value = &b->chain->values.at[read.value];
    value->is_read = true;
    if (is_fold(node)) value->fold = node, b->chain->folds_rows = true;
    reach_include(&value->reads, &(struct reach){}, read.offset);
}

static void build_level(struct builder *b, int number, struct map *masks) {
    struct chain *chain = b->chain;
    struct level *level = &chain->levels.at[number];
    struct level_filter *filter = NEW(b->arena, struct level_filter, 1);
    if (!filter) return;
    *filter = (struct level_filter){b, number};
    level->body = (struct walk){.arena = b->arena, .is_leaf = is_level_input, .context = filter};
    node_list roots = {};
    EACH(result, level->results) PUSH(b->arena, roots, chain->values.at[*result].node);
    EACH(root, roots) walk_add(&level->body, *root);

    const struct guards *guards = find_guards(b->arena, b->module, &level->body, &roots);
    struct map read_by_cell = {};
    EACH(item, level->body.order) {
        const struct node *node = *item;
        if (!guards) return;
        if (is_level_input(node, filter)) continue;
        EACH_ARG(arg, node) {
            if (!is_neighbourly(node, arg) || !is_level_input(*arg, filter) || map_has(&read_by_cell, *arg)) continue;
            map_set_number(b->arena, &read_by_cell, *arg, 0);
            add_read(b, level, *arg, guards[walk_place(&level->body, *arg)]);
        }
        if (op_is_coordinate(node->op)) chain->coordinate_axes |= 1 << node->index;
        if (is_wall_test(node, masks)) {
            if (op_is_coordinate(node->op) && !map_has(masks, node)) PUSH(b->arena, chain->masks, node);
            map_set_number(b->arena, masks, node, 0);
        } else if ((node->op == OP_SELECT && map_has(masks, node->args[0])) ||
                   is_guarded(guards[item - level->body.order.at])) {
            chain->edge_work += node_work(node);
        } else {
            level->work += node_work(node);
        }
    }

    chain->work += level->work;
    chain->edge_work += level->work;
}

static void add_written_field(struct builder *b, const struct node *after, const struct node *result) {
    const struct node *load = load_of(b, after, result->type);
    if (graph_failed(b->graph)) return;
    int input = value_of(b, load), output = value_of(b, result);
    EACH(field, b->chain->fields) {
        if (field->input == input) field->output = output, field->after = after;
    }
}

struct outlet {
    struct sink sink;
    const struct node *cells;
};

typedef LIST(struct outlet) outlet_list;

// Each reduction comes after those that it depends on.
static outlet_list find_outlets(const struct chain_request *request) {
    struct arena *arena = request->graph->arena;
    struct walk walk = {.arena = arena, .is_leaf = is_same_all_run};
    outlet_list outlets = {};
    EACH(assignment, request->segment->assignments) walk_add(&walk, assignment->value);
    EACH(event, *request->events) walk_add(&walk, event->value);
    EACH(node, walk.order) {
        if (is_grid_reduction(*node) && !request->is_given_reductions)
            PUSH(arena, outlets, (struct outlet){{*node, nullptr}, (*node)->args[0]});
    }
    EACH(event, *request->events) {
        if (event->slices) PUSH(arena, outlets, (struct outlet){{nullptr, event}, event->value});
    }
    return outlets;
}

// Like a field's new value, it is then a result of the earliest level that can have it.
static const struct node *as_result(const struct chain_request *request, const struct node *cells) {
    if (cells->op == OP_VERSION) return cells;
    return graph_add(
        request->graph,
        (struct node){
            .op = OP_VERSION, .type = cells->type, .index = -1, .segment = request->segment->number, .args = {cells}});
}

// Cells elsewhere are interior, and so skip the record.
static void mark_thin_region(struct builder *b, const struct slice *slices) {
    int axis = thin_axis(b->module, slices);
    if (axis >= 0) PUSH(b->arena, b->chain->masks, node_at(b->graph, axis, slices[axis].start));
    if (axis >= 0) b->chain->coordinate_axes |= 1 << axis;
    b->chain->edge_work += RECORD_WORK;
}

bool is_known_before_levels(const struct node *node, const void *context) {
    return is_same_all_run(node, context) || is_grid_reduction(node);
}

static const char *gather_nodes(struct builder *b, const struct chain_request *request, const outlet_list *outlets,
                                struct map *rewritten) {
    node_list roots = {};
    EACH(outlet, *outlets) {
        if (is_cellwise(outlet->cells)) PUSH(b->arena, roots, outlet->cells);
    }
    EACH(assignment, request->segment->assignments) {
        if (is_cellwise(assignment->value)) PUSH(b->arena, roots, assignment->value);
    }
    const char *obstacle = remove_rules(request, &roots, b->chain, rewritten);
    if (obstacle) return obstacle;
    b->chain->twins = request->twins;
    if (request->twins && (outlets->count || !pack_cells(request->graph, 1 + request->twins, &roots, rewritten)))
        return "its numbers are not all small";
    EACH(outlet, *outlets) {
        outlet->cells =
            as_result(request, is_cellwise(outlet->cells) ? map_pointer(rewritten, outlet->cells) : outlet->cells);
        walk_add(&b->walk, outlet->cells);
        if (outlet->sink.reduction) map_set_pointer(b->arena, &b->reduced, outlet->sink.reduction, outlet->cells);
    }
    EACH(assignment, request->segment->assignments) {
        if (is_cellwise(assignment->value)) walk_add(&b->walk, map_pointer(rewritten, assignment->value));
    }
    return graph_failed(request->graph) || b->walk.order.count > MOST_CHAIN_NODES ? "a step is too large" : nullptr;
}

const char *chain_build(const struct chain_request *request, struct chain *chain) {
    struct arena *arena = request->graph->arena;
    struct builder *b = NEW(arena, struct builder, 1); // The levels' walks keep pointing at it.
    if (!b) return "memory ran out";
    *b = (struct builder){arena, request->graph, request->module, chain,
                          .walk = {.arena = arena, .is_leaf = is_known_before_levels}};
    struct map rewritten = {}, masks = {};
    outlet_list outlets = find_outlets(request);
    const char *obstacle = gather_nodes(b, request, &outlets, &rewritten);
    if (obstacle || !b->walk.order.count) return obstacle;

    b->levels = NEW(arena, int, b->walk.order.count);
    b->recomputed = NEW(arena, bool, b->walk.order.count);
    int level_count = arena->failed ? 0 : assign_levels(b);
    for (int i = 0; i < b->walk.order.count && level_count && request->is_in_memory; i++)
        b->recomputed[i] |= is_read_at_wall(b, b->walk.order.at[i]);
    if (level_count > MOST_LEVELS) return "a step has too many stages";
    for (int level = 0; level < level_count; level++) PUSH(arena, chain->levels, (struct level){});

    EACH(assignment, request->segment->assignments) {
        if (is_cellwise(assignment->value) && !arena->failed)
            add_written_field(b, assignment->value, map_pointer(&rewritten, assignment->value));
    }
    EACH(outlet, outlets) {
        if (arena->failed) break;
        bool records_whole_rows = request->is_in_memory && request->module->rank > 1;
        if (outlet->sink.record && !records_whole_rows) mark_thin_region(b, outlet->sink.record->slices);
        outlet->sink.value = value_of(b, outlet->cells);
        PUSH(arena, chain->levels.at[b->levels[walk_place(&b->walk, outlet->cells)]].sinks, outlet->sink);
    }
    for (int level = level_count - 1; level >= 0 && !arena->failed; level--) build_level(b, level, &masks);
    return graph_failed(request->graph) ? "a step is too large" : nullptr;
}
