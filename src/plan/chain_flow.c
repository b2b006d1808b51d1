// How values flow through a chain: how far they spread, and what streaming through the levels must keep.
#include "plan/chain.h"

#include "support/integers.h"

int64_t chain_halo(const struct chain *chain, int axis, int side, int64_t depth) {
    if (side == LOW) return -chain->reach.low[axis] - (depth - 1) * chain->growth.low[axis];
    return chain->reach.high[axis] + (depth - 1) * chain->growth.high[axis];
}

void chain_find_spreading(struct arena *arena, struct chain *chain) {
    struct walk sources = {.arena = arena, .is_leaf = is_same_in_every_cell};
    EACH(value, chain->values) {
        if (is_shifted(value)) walk_add(&sources, value->node);
    }
    for (int known = -1; known < sources.order.count;) {
        known = sources.order.count;
        EACH(field, chain->fields) {
            if (walk_place(&sources, chain->values.at[field->input].node) >= 0)
                walk_add(&sources, chain->values.at[field->output].node);
        }
    }
    EACH(value, chain->values) value->spreads = walk_place(&sources, value->node) >= 0;
}

// A field enters as late as its first reader allows. In `u, before = ..., u`, one window then serves both.
static void delay_input(struct chain *chain, const struct chain_field *field, int axis) {
    struct chain_value *input = &chain->values.at[field->input];
    if (!input->is_read) return;
    int lag = chain->lag;
    EACH(level, chain->levels) {
        EACH(read, level->reads) {
            if (read->value == field->input) lag = min_int(lag, level->lag - read->offset[axis]);
        }
    }
    input->lag = lag;
}

static void keep_rows(struct chain *chain, int value, int age) {
    chain->values.at[value].window = max_int(chain->values.at[value].window, age + 1);
}

void chain_stream_along(struct chain *chain, int axis) {
    EACH(value, chain->values) value->lag = 0, value->window = 1;
    chain->lag = 0;
    EACH(level, chain->levels) {
        level->lag = 0;
        EACH(read, level->reads)
            level->lag = max_int(level->lag, chain->values.at[read->value].lag + read->offset[axis]);
        EACH(result, level->results) chain->values.at[*result].lag = level->lag;
        chain->lag = max_int(chain->lag, level->lag);
    }
    EACH(field, chain->fields) delay_input(chain, field, axis);
    EACH(level, chain->levels) {
        EACH(read, level->reads) keep_rows(chain, read->value, chain_age(chain, level, read, axis));
    }
    EACH(field, chain->fields) {
        keep_rows(chain, field->input, chain->lag); // A step that is skipped hands on its input.
        keep_rows(chain, field->output,
                  chain->values.at[field->input].lag + chain->lag - chain->values.at[field->output].lag);
    }
}

int stream_unroll(const struct chain *chain) {
    int longest = 2, moves = 0;
    EACH(value, chain->values) {
        longest = max_int(longest, value->window);
        moves += value->window - 1;
    }
    return chain->work > 100 && 16 * moves < chain->work ? 1 : longest <= 5 ? longest : 2;
}

bool chain_is_pointwise(const struct chain *chain) {
    EACH(value, chain->values) {
        if (is_shifted(value) || value->fold) return false;
    }
    return true;
}

bool chain_may_rest(const struct chain *chain) {
    bool chooses = false;
    EACH(level, chain->levels) {
        if (level->sinks.count) return false;
        EACH(node, level->body.order) {
            if ((*node)->variation == VARIES_BY_STEP) return false;
            chooses |= (*node)->op == OP_SELECT && is_cellwise(*node);
        }
    }
    return chooses && chain_is_pointwise(chain);
}

int chain_ring_of(const struct chain *chain, int value) {
    EACH(field, chain->fields) {
        if (field->input == value) return field->output;
    }
    return value;
}

bool chain_hands_on(const struct chain *chain, int value) {
    EACH(field, chain->fields) {
        if (field->after && field->output == value) return true;
    }
    return false;
}

bool chain_only_shows(const struct chain *chain, int value) {
    bool is_unread = !chain->values.at[value].is_read;
    EACH(level, chain->levels) {
        EACH(sink, level->sinks) is_unread &= sink->value != value;
    }
    EACH(field, chain->fields) is_unread &= field->output != value || !chain->values.at[field->input].is_read;
    return is_unread && chain_hands_on(chain, value);
}

bool is_read_elsewhere(const struct chain *chain, const struct chain_field *field) {
    bool overlaps = false;
    for (int axis = 0; axis < AXES; axis++) overlaps |= chain->reach.low[axis] || chain->reach.high[axis];
    return overlaps && (chain->values.at[field->input].is_read || chain_hands_on(chain, field->input));
}
