// Schedules and their shapes as text.
#include "plan/plan.h"

#include <stdlib.h>
#include <string.h>

constexpr int LARGEST_PATCH = 65536;
constexpr int LARGEST_VOLUME = 1 << 24;

const char *schedule_name(enum schedule schedule) {
    static const char *const names[SCHEDULES] = {[SCHEDULE_AUTO] = "auto",         [SCHEDULE_PLAIN] = "plain",
                                                 [SCHEDULE_TILES] = "tiles",       [SCHEDULE_STREAM] = "stream",
                                                 [SCHEDULE_RESIDENT] = "resident", [SCHEDULE_WAVEFRONT] = "wavefront",
                                                 [SCHEDULE_PIPELINE] = "pipeline", [SCHEDULE_POINTWISE] = "pointwise"};
    return names[schedule];
}

static bool skip(const char **text, const char *expected) {
    if (strncmp(*text, expected, strlen(expected)) != 0) return false;
    *text += strlen(expected);
    return true;
}

static bool read_count(const char **text, int *count) {
    char *end;
    long value = strtol(*text, &end, 10);
    bool has_digits = end != *text;
    *text = end;
    *count = (int)value;
    return has_digits && value >= 0 && value <= LARGEST_PATCH;
}

static bool read_box(const char **text, int rank, int box[AXES]) {
    box[AXIS_Z] = box[AXIS_Y] = 1;
    for (int position = 0; position < rank; position++)
        if ((position && !skip(text, "x")) || !read_count(text, &box[axis_at(rank, position)])) return false;
    return (int64_t)box[AXIS_Z] * box[AXIS_Y] * box[AXIS_X] <= LARGEST_VOLUME;
}

static bool read_setting(const char **text, int rank, struct shape *shape) {
    if (skip(text, "depth=")) return read_count(text, &shape->depth);
    if (skip(text, "patch=")) return read_box(text, rank, shape->patch);
    return skip(text, "team=") && read_box(text, rank, shape->team);
}

gstep_status shape_parse(const char *text, int rank, struct shape *out) {
    *out = (struct shape){};
    if (!text) return GSTEP_OK;
    const char *rest = text;
    while (out->schedule < SCHEDULES && !skip(&rest, schedule_name(out->schedule))) out->schedule++;
    if (out->schedule == SCHEDULES || (*rest && *rest != ':'))
        return FAIL(
            GSTEP_ERROR_ARGUMENT,
            "there is no schedule `%s`; choose auto, plain, tiles, stream, resident, wavefront, pipeline or pointwise",
            text);
    bool valid = true;
    if (out->schedule > SCHEDULE_PLAIN && skip(&rest, ":")) {
        do valid = read_setting(&rest, rank, out);
        while (valid && skip(&rest, ","));
    }
    if (!valid || *rest)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "cannot read the schedule `%s`; a blocked one takes `:depth=8,patch=4x4,team=8x32`, with "
                    "one number up to %d for each axis",
                    text, LARGEST_PATCH);
    return GSTEP_OK;
}
