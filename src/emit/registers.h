// One step of a chain whose values are in registers, for tiles, stream, pipeline and resident.
//
// Value N is the array vN, with room around the patch for the neighbours' cells. When streaming, its first two
// indices are the step in flight and the row's age, in place of z.
#pragma once

#include "emit/emitter.h"

struct registers {
    struct emitter *e;
    const struct pass *pass;
    const struct blocking *blocking;
    const struct chain *chain;
    int stream_axis; // -1 for tiles.
};

static inline struct registers registers_of(struct emitter *e, const struct pass *pass, int stream_axis) {
    return (struct registers){e, pass, pass->blocking, pass->blocking->chain, stream_axis};
}

static inline gstep_type value_type(const struct registers *r, int value) {
    return r->chain->values.at[value].node->type;
}

const char *own_cell(const struct registers *r, int value, const char *step, int age); // At cz, cy, cx.
const char *each_cell(const struct registers *r);
const char *declarations(const struct registers *r);

void emit_level_call(const struct registers *r, const struct level *level, struct text *out);
void emit_hand_over(const struct registers *r, struct text *out);
const char *step_text(const struct registers *r); // Both of those.

void emit_early_sends(const struct registers *r, struct text *out);
const char *rows_text(const struct registers *r, const char *enter, const char *leave); // One turn of a streaming loop.

const char *trade_constants(const struct registers *r);
const char *variants_text(const struct registers *r, const char *body);   // A copy for each kind of edge.
const char *interior_text(const struct registers *r, const char *suffix); // Declares which of them a patch needs.
