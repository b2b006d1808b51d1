// The grid is taken a slab at a time. Each node is evaluated on the slab and as far around it as it is read.
#include "reference/sweep.h"

#include "support/integers.h"

#include <stdlib.h>

constexpr int SLAB_CELLS = 1 << 14;

// The slab, widened by a reach. A node that is read at offsets far apart has several.
struct window {
    struct reach reach;
    word *values;
};

struct sweeper {
    const struct results *results;
    const int64_t *sizes;
    struct arena arena;
    struct walk walk;
    LIST(struct window) *windows; // By place in the walk.
    int *last_readers;
    int64_t first[AXES], extent[AXES]; // The slab.
};

word result_number(const struct results *results, const struct node *node) {
    return is_setting(node) ? evaluate_setting(results->run->evaluator, node)
                            : results->numbers[walk_place(results->walk, node)];
}

int64_t cell_number(const int64_t sizes[AXES], int reduced, const int64_t cell[AXES]) {
    int64_t number = 0;
    for (int axis = 0; axis < AXES; axis++)
        if (!(reduced >> axis & 1)) number = number * sizes[axis] + cell[axis];
    return number;
}

static word read_array(const struct sweeper *s, const struct node *node, const void *array, const int64_t cell[AXES]) {
    const struct module *module = s->results->run->module;
    int64_t inside[AXES];
    for (int axis = AXES - 1; axis >= 0; axis--) {
        inside[axis] = cell[axis];
        if (cell[axis] >= 0 && cell[axis] < s->sizes[axis]) continue;
        struct side side = {module->periodic[axis] ? RULE_PERIODIC : RULE_NONE, nullptr};
        if (is_field_value(node)) side = variable_of(module, node)->sides[axis][cell[axis] < 0 ? LOW : HIGH];
        if (side.rule == RULE_CONSTANT) return result_number(s->results, side.value);
        inside[axis] = fold_index(cell[axis], s->sizes[axis], side.rule, side.rule);
    }
    return word_load(node->type, array, cell_number(s->sizes, node->reduced, inside));
}

static word evaluate_coordinate(const struct sweeper *s, const struct node *node, const int64_t cell[AXES],
                                word bound) {
    int axis = node->index;
    int64_t index = cell[axis] + node->offset[axis];
    if (s->results->run->module->periodic[axis])
        index = fold_index(index, s->sizes[axis], RULE_PERIODIC, RULE_PERIODIC);
    return word_from_integer(node->type, node->op == OP_INDEX ? index
                                         : node->op == OP_AT  ? index == bound.as_i64
                                                              : index < bound.as_i64);
}

static int64_t window_extent(const struct sweeper *s, const struct reach *reach, int axis) {
    return s->extent[axis] + reach->high[axis] - reach->low[axis];
}

static double window_cells(const struct sweeper *s, const struct reach *reach) {
    return (double)window_extent(s, reach, AXIS_Z) * (double)window_extent(s, reach, AXIS_Y) *
           (double)window_extent(s, reach, AXIS_X);
}

static void request(struct sweeper *s, int place, const struct reach *reader, const int offset[AXES]) {
    struct reach wanted = {};
    reach_include(&wanted, reader, offset);
    EACH(window, s->windows[place]) {
        struct reach merged = window->reach;
        reach_include(&merged, reader, offset);
        if (window_cells(s, &merged) > window_cells(s, &window->reach) + window_cells(s, &wanted)) continue;
        window->reach = merged;
        return;
    }
    PUSH(&s->arena, s->windows[place], (struct window){wanted, nullptr});
}

static bool is_source(const struct node *node, const void *) { return !is_cellwise(node) || is_held_in_array(node); }

static void find_windows(struct sweeper *s) {
    int count = s->walk.order.count;
    request(s, count - 1, &(struct reach){.reached = true}, (int[AXES]){});
    s->last_readers[count - 1] = count;
    for (int i = count - 1; i >= 0; i--) {
        const struct node *node = s->walk.order.at[i];
        if (is_source(node, nullptr)) continue;
        EACH_ARG(arg, node) {
            if (!is_neighbourly(node, arg)) continue;
            int place = walk_place(&s->walk, *arg);
            s->last_readers[place] = max_int(s->last_readers[place], i);
            EACH(window, s->windows[i]) request(s, place, &window->reach, node->offset);
        }
    }
}

// An argument's values for the cells of a window: `first` is the window's first, and the strides lead to the rest.
struct operand {
    const word *first;
    int64_t strides[AXES];
    word number;
};

static void find_operand(const struct sweeper *s, const struct node *node, const struct node *const *arg,
                         const struct reach *reach, struct operand *operand) {
    *operand = (struct operand){.first = &operand->number};
    if (!is_cellwise(*arg)) operand->number = result_number(s->results, *arg);
    if (!is_neighbourly(node, arg)) return;
    EACH(window, s->windows[walk_place(&s->walk, *arg)]) {
        bool covers = true;
        int64_t start = 0, stride = 1;
        for (int axis = AXES - 1; axis >= 0; axis--) {
            int64_t gap = reach->low[axis] + node->offset[axis] - window->reach.low[axis];
            covers &= gap >= 0 && reach->high[axis] + node->offset[axis] <= window->reach.high[axis];
            operand->strides[axis] = stride;
            start += gap * stride;
            stride *= window_extent(s, &window->reach, axis);
        }
        if (!covers) continue;
        operand->first = window->values + start;
        return;
    }
}

static void fill_window(const struct sweeper *s, const struct node *node, const struct window *window) {
    const struct results *results = s->results;
    const struct reach *reach = &window->reach;
    const struct node *stored = node->op == OP_ELEMENT ? node->args[0] : is_held_in_array(node) ? node : nullptr;
    const void *array = stored ? results->arrays[walk_place(results->walk, stored)] : nullptr;
    struct operand operands[MOST_ARGS];
    int count = 0;
    if (!is_source(node, nullptr))
        EACH_ARG(arg, node) find_operand(s, node, arg, reach, &operands[count++]);

    word *next = window->values, arguments[MOST_ARGS] = {};
    for (int64_t z = 0; z < window_extent(s, reach, AXIS_Z); z++) {
        for (int64_t y = 0; y < window_extent(s, reach, AXIS_Y); y++) {
            int64_t cell[AXES] = {s->first[0] + reach->low[0] + z, s->first[1] + reach->low[1] + y,
                                  s->first[2] + reach->low[2]};
            for (int64_t x = 0; x < window_extent(s, reach, AXIS_X); x++, cell[AXIS_X]++) {
                for (int i = 0; i < count; i++)
                    arguments[i] = operands[i].first[z * operands[i].strides[0] + y * operands[i].strides[1] +
                                                     x * operands[i].strides[2]];
                *next++ = !is_cellwise(node)           ? result_number(results, node)
                          : op_is_pure(node->op)       ? evaluate_operation(node, arguments)
                          : node->op == OP_SHIFT       ? arguments[0]
                          : node->op == OP_ELEMENT     ? word_load(node->type, array, arguments[1].as_i64)
                          : op_is_coordinate(node->op) ? evaluate_coordinate(s, node, cell, arguments[0])
                                                       : read_array(s, node, array, cell);
            }
        }
    }
}

static void free_windows(const struct sweeper *s, int place) {
    EACH(window, s->windows[place]) {
        free(window->values);
        window->values = nullptr;
    }
}

static gstep_status sweep_slab(const struct sweeper *s, cell_visitor *visit, void *context) {
    for (int i = 0; i < s->walk.order.count; i++) {
        const struct node *node = s->walk.order.at[i];
        EACH(window, s->windows[i]) {
            double bytes = window_cells(s, &window->reach) * sizeof(word);
            window->values = bytes < 0x1p40 ? calloc((size_t)bytes, 1) : nullptr;
            if (!window->values) return OUT_OF_MEMORY();
            fill_window(s, node, window);
        }
        if (is_source(node, nullptr)) continue;
        EACH_ARG(arg, node) {
            int place = walk_place(&s->walk, *arg);
            if (s->last_readers[place] == i) free_windows(s, place);
        }
    }
    int root = s->walk.order.count - 1;
    const word *value = s->windows[root].at[0].values;
    for (int64_t z = s->first[0]; z < s->first[0] + s->extent[0]; z++)
        for (int64_t y = s->first[1]; y < s->first[1] + s->extent[1]; y++)
            for (int64_t x = s->first[2]; x < s->first[2] + s->extent[2]; x++)
                visit(context, (int64_t[]){z, y, x}, *value++);
    free_windows(s, root);
    return GSTEP_OK;
}

static gstep_status sweep_slabs(struct sweeper *s, const struct node *root, cell_visitor *visit, void *context) {
    walk_add(&s->walk, root);
    s->windows = arena_allocate(&s->arena, sizeof *s->windows * (size_t)s->walk.order.count);
    s->last_readers = NEW(&s->arena, int, s->walk.order.count);
    TRY(arena_status(&s->arena));

    int slowest = s->results->run->module->rank == 1 ? AXIS_X : AXIS_Z;
    int64_t size = s->sizes[slowest], cells = s->sizes[0] * s->sizes[1] * s->sizes[2];
    int64_t thickness = min_i64(max_i64(SLAB_CELLS / (cells / size), 8), size);
    for (int axis = 0; axis < AXES; axis++) s->extent[axis] = axis == slowest ? thickness : s->sizes[axis];
    find_windows(s);
    TRY(arena_status(&s->arena));
    for (; s->first[slowest] < size; s->first[slowest] += thickness) {
        s->extent[slowest] = min_i64(thickness, size - s->first[slowest]);
        TRY(sweep_slab(s, visit, context));
    }
    return GSTEP_OK;
}

gstep_status sweep(const struct results *results, const struct node *root, cell_visitor *visit, void *context) {
    struct sweeper s = {.results = results,
                        .sizes = results->run->evaluator->settings.extents,
                        .walk = {.arena = &s.arena, .is_leaf = is_source}};
    if (!s.sizes[0] || !s.sizes[1] || !s.sizes[2]) return GSTEP_OK;
    gstep_status status = sweep_slabs(&s, root, visit, context);
    for (int i = 0; s.windows && i < s.walk.order.count; i++) free_windows(&s, i);
    arena_free(&s.arena);
    return status;
}
