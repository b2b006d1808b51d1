// A failure on one rank becomes the same failure on all.
#include "ranks/spread.h"

#include <stdio.h>

gstep_status gstep_fail(gstep_status status, const char *message) { return FAIL(status, "%s", message ? message : ""); }

gstep_status gstep_ranks_agree(const gstep_transport *transport, gstep_status status) {
    REQUIRE(transport);
    enum { FIRST_FAILED, FIRST_SOUND, NOTES };
    int64_t notes[NOTES] = {status ? transport->rank : transport->count, status ? transport->count : transport->rank};
    transport->lowest(transport->context, notes, NOTES);
    if (notes[FIRST_FAILED] == transport->count) return GSTEP_OK;

    struct {
        gstep_status status;
        char message[2048];
    } failure = {status};
    snprintf(failure.message, sizeof failure.message, "%s", gstep_last_error());
    transport->broadcast(transport->context, &failure, sizeof failure, (int)notes[FIRST_FAILED]);
    if (notes[FIRST_SOUND] == transport->count) return FAIL(failure.status, "%s", failure.message);
    return FAIL(failure.status, "%s (on rank %d)", failure.message, (int)notes[FIRST_FAILED]);
}

void keep_status(struct spread *s, gstep_status status) {
    if (!status || s->status) return;
    s->status = status;
    snprintf(s->message, sizeof s->message, "%s", gstep_last_error());
}

gstep_status agree_on_status(struct spread *s) {
    return gstep_ranks_agree(&s->transport, s->status ? gstep_fail(s->status, s->message) : GSTEP_OK);
}

gstep_status agree_on_hash(const gstep_transport *transport, gstep_status status, uint64_t hash, const char *what) {
    TRY(gstep_ranks_agree(transport, status));
    int64_t extremes[] = {(int64_t)hash, ~(int64_t)hash};
    transport->lowest(transport->context, extremes, 2);
    if (extremes[0] == ~extremes[1]) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "the ranks differ in %s; give all of them the same", what);
}
