// Where the resident schedule keeps things. A field that is never shifted can be *parked* in shared memory, when the
// registers do not hold them all.
#include "plan/planner.h"

static int last_reader(const struct chain *chain, int value) {
    int last = -1;
    EACH(level, chain->levels) {
        EACH(read, level->reads) last = read->value == value ? (int)(level - chain->levels.at) : last;
    }
    return last;
}

static const struct chain_field *field_of(const struct chain *chain, int variable) {
    EACH(field, chain->fields) {
        if (chain->values.at[field->input].node->index == variable) return field;
    }
    return nullptr;
}

// The new value goes straight to the old one's place, if nothing needs the old one by then.
static void park_in_chain(const struct chain *chain, int variable) {
    const struct chain_field *field = field_of(chain, variable);
    if (!field) return;
    struct chain_value *output = &chain->values.at[field->output];
    chain->values.at[field->input].parked_as = variable;
    if (output->level >= 0 && output->parked_as < 0 && !is_shifted(output) && !chain_hands_on(chain, field->input) &&
        last_reader(chain, field->input) <= output->level && !chain->levels.at[output->level].may_be_redone)
        output->parked_as = variable;
}

// The most words per cell that the chain has in registers between two levels.
static int peak_words(const struct chain *chain) {
    int peak = 0;
    for (int level = -1; level < chain->levels.count; level++) {
        int words = 0;
        EACH(value, chain->values) {
            int number = (int)(value - chain->values.at);
            bool is_kept =
                chain_hands_on(chain, number) || (value->level < 0 && chain_ring_of(chain, number) == number);
            if (value->parked_as < 0 && value->level <= level && (is_kept || last_reader(chain, number) > level))
                words += words_of(value->node->type);
        }
        peak = max_int(peak, words);
    }
    return peak;
}

static int register_words(const struct plan *plan, struct pass *const *passes, int count) {
    int most = 0;
    for (int i = 0; i < count; i++) {
        const struct chain *chain = passes[i]->blocking->chain;
        int words = peak_words(chain);
        EACH(slot, plan->slots) {
            if (slot->is_resident && slot->parked_at < 0 && !field_of(chain, slot->variable))
                words += words_of(slot->type);
        }
        most = max_int(most, words);
    }
    return most;
}

void park_fields(struct plan *plan, struct pass *const *passes, int count, const struct parking *parking, int parked) {
    EACH(slot, plan->slots) slot->parked_at = -1;
    for (int i = 0; i < count; i++) {
        const struct chain *chain = passes[i]->blocking->chain;
        EACH(value, chain->values) value->parked_as = -1;
        for (int choice = 1; choice <= parked; choice++) park_in_chain(chain, parking->at[choice].variable);
    }
    for (int choice = 1; choice <= parked; choice++)
        plan->slots.at[plan->variable_places[parking->at[choice].variable]].parked_at = parking->at[choice - 1].words;
}

void list_parking_choices(struct plan *plan, struct pass *const *passes, int count, struct parking *parking) {
    *parking = (struct parking){.count = 1};
    EACH(slot, plan->slots) {
        bool can_park = true;
        for (int i = 0; i < count; i++) {
            const struct chain *chain = passes[i]->blocking->chain;
            const struct chain_field *field = field_of(chain, slot->variable);
            slot->is_resident |= field != nullptr;
            can_park &= !field || !is_shifted(&chain->values.at[field->input]);
        }
        if (!slot->is_resident || !can_park || parking->count == COUNT_OF(parking->at)) continue;
        int words = parking->at[parking->count - 1].words + words_of(slot->type);
        parking->at[parking->count++] = (struct parking_choice){slot->variable, words};
    }
    for (int parked = 0; parked < parking->count; parked++) {
        park_fields(plan, passes, count, parking, parked);
        parking->at[parked].register_words = register_words(plan, passes, count);
    }
}

// Halos pass through two more copies of a field, used in turn.
static void add_mailboxes(struct plan *plan, const struct pass *pass) {
    EACH(input, pass->inputs) {
        int slot = plan->variable_places[input->node->index], first = plan->slots.count;
        if (!input->elsewhere || plan->slots.at[slot].mailbox) continue;
        for (int copy = 0; copy < 2; copy++)
            PUSH(&plan->arena, plan->slots, (struct slot){input->node->type, SHAPE_GRID, -1});
        plan->slots.at[slot].mailbox = first;
    }
}

void assign_resident_places(struct plan *plan, struct pass *pass) {
    struct map *words = &pass->route->words;
    add_mailboxes(plan, pass);
    assign_record_rows(plan, pass->route, 1);
    EACH(level, pass->blocking->chain->levels) {
        level->first_word = plan->state_words;
        EACH(node, level->body.order) {
            if ((*node)->variation != VARIES_BY_STEP || map_has(words, *node)) continue;
            PUSH(&plan->arena, level->latches, *node);
            map_set_number(&plan->arena, words, *node, plan->state_words++);
        }
        EACH(sink, level->sinks) {
            if (sink->reduction) map_set_number(&plan->arena, words, sink->reduction, plan->state_words++);
        }
        plan->most_reductions = max_int(plan->most_reductions, count_reductions(level));
    }
    pass->route->end_word = plan->state_words;
}
