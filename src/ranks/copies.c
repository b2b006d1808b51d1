// Every rank's copy of a whole field that is read far across a cut.
#include "ranks/spread.h"

#include <stdlib.h>

gstep_status copies_create(struct spread *s) {
    size_t cells = (size_t)box_cells(whole_grid_box(&s->division));
    for (int i = 0; i < s->whole->module->variables.count; i++) {
        int copy = s->pieces.local.copies[i];
        if (copy) TRY(create_bytes(s->whole->device, cells * variable_size(s, i), &s->part.arrays[copy]));
    }
    return GSTEP_OK;
}

static void share_parts(struct spread *s, int variable, char *cells) {
    struct holding copy = {s->part.arrays[s->pieces.local.copies[variable]], 0, whole_grid_box(&s->division)};
    size_t size = variable_size(s, variable);
    for (int rank = 0; rank < s->transport.count; rank++) {
        struct box owned = owned_box(&s->division, rank);
        if (rank == s->transport.rank) ATTEMPT(s, read_cells(s, holding_of(&s->part, variable), owned, size, cells));
        s->transport.broadcast(s->transport.context, cells, (size_t)box_cells(owned) * size, rank);
        ATTEMPT(s, write_cells(s, copy, owned, size, cells));
    }
}

gstep_status copies_refresh(struct spread *s) {
    for (int i = 0; i < s->whole->module->variables.count; i++) {
        if (!s->pieces.local.copies[i]) continue;
        char *cells = malloc((size_t)box_cells(owned_box(&s->division, 0)) * variable_size(s, i) + 1);
        if (!cells) keep_status(s, OUT_OF_MEMORY());
        gstep_status status = agree_on_status(s);
        if (!status) share_parts(s, i, cells);
        free(cells);
        TRY(status);
    }
    return GSTEP_OK;
}
