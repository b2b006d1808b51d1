// Slices of results, as in `u[8, :, ::2]`.
#include "files/result.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool skip(const char **text, char expected) {
    *text += strspn(*text, " ");
    return **text == expected && ++*text;
}

static bool read_integer(const char **text, int64_t *value) {
    char *end;
    long long read = strtoll(*text, &end, 10);
    if (end == *text) return false;
    *value = read, *text = end;
    return true;
}

bool parse_selection(const char **text, struct selection *selection) {
    *selection = (struct selection){};
    ++*text;
    do {
        if (selection->count == GSTEP_MAX_RANK) return false;
        struct subscript *subscript = &selection->at[selection->count++];
        subscript->step = 1;
        subscript->has_start = read_integer(text, &subscript->start);
        subscript->is_slice = skip(text, ':');
        subscript->has_stop = subscript->is_slice && read_integer(text, &subscript->stop);
        if (subscript->is_slice && skip(text, ':')) read_integer(text, &subscript->step);
        if (subscript->step < 1 || !(subscript->is_slice || subscript->has_start)) return false;
    } while (skip(text, ','));
    return skip(text, ']');
}

// The elements that a selection takes along one axis.
struct walk {
    size_t start, count, stride;
};

static int64_t clamp_index(int64_t index, int64_t size) {
    if (index < 0) index += size;
    return index < 0 ? 0 : index > size ? size : index;
}

static exit_status plan_walk(const struct result *result, int axis, struct subscript subscript, struct walk *walk) {
    int64_t size = result->layout.shape[axis], start = subscript.has_start ? clamp_index(subscript.start, size) : 0;
    if (!subscript.is_slice && result->is_record && !axis)
        return REFUSE("the first axis of the record `%s` counts its rows, and takes a slice, as in %s[-1:]",
                      result->name, result->name);
    if (!subscript.is_slice && (subscript.start >= size || subscript.start < -size))
        return REFUSE("`%s` has no index %lld on an axis of %lld cells", result->name, (long long)subscript.start,
                      (long long)size);
    assert(subscript.step > 0);
    int64_t stop = !subscript.is_slice ? start + 1 : subscript.has_stop ? clamp_index(subscript.stop, size) : size;
    *walk = (struct walk){(size_t)start, stop > start ? (size_t)((stop - start - 1) / subscript.step + 1) : 0,
                          (size_t)subscript.step};
    return EXIT_OK;
}

static char *copy_walk(const struct walk *walks, int rank, size_t size, const char *from, char *to) {
    if (!rank) return mempcpy(to, from, size);
    if (rank == 1 && walks->stride == 1) return mempcpy(to, from, walks->count * size);
    for (size_t i = 0; i < walks->count; i++)
        to = copy_walk(walks + 1, rank - 1, size, from + i * walks->stride * size, to);
    return to;
}

// Only the span from the first element to the last leaves the device, and a long one in halves. The walks count
// elements of the whole array.
static exit_status copy_span(const struct result *result, struct walk *walks, char **to) {
    constexpr int MOST_SPAN = 1 << 20;
    size_t first = 0, span = 1;
    struct walk *outermost = walks;
    for (struct walk *walk = walks + result->layout.rank; walk-- > walks;) {
        first += walk->start, span += (walk->count - 1) * walk->stride;
        if (walk->count > 1) outermost = walk;
    }
    if (span > MOST_SPAN && !result->values) {
        struct walk whole = *outermost;
        size_t half = outermost->count /= 2;
        TRY(copy_span(result, walks, to));
        *outermost = (struct walk){whole.start + half * whole.stride, whole.count - half, whole.stride};
        TRY(copy_span(result, walks, to));
        *outermost = whole;
        return EXIT_OK;
    }
    struct view view;
    TRY(result_view(result, first, span, &view));
    *to = copy_walk(walks, result->layout.rank, gstep_type_size(result->layout.type), view.values, *to);
    free(view.copy);
    return EXIT_OK;
}

static exit_status copy_selected(const struct result *result, struct walk *walks, char *to) {
    size_t pitch = 1;
    for (int axis = result->layout.rank - 1; axis >= 0; pitch *= (size_t)result->layout.shape[axis--])
        walks[axis].start *= pitch, walks[axis].stride *= pitch;
    return copy_span(result, walks, &to);
}

static void describe(const struct selection *selection, char text[SHAPE_BYTES]) {
    for (int axis = 0; axis < selection->count; axis++) {
        const struct subscript *subscript = &selection->at[axis];
        append(text, SHAPE_BYTES, axis ? ", " : "[");
        if (subscript->has_start) append(text, SHAPE_BYTES, "%lld", (long long)subscript->start);
        if (subscript->is_slice) append(text, SHAPE_BYTES, ":");
        if (subscript->has_stop) append(text, SHAPE_BYTES, "%lld", (long long)subscript->stop);
        if (subscript->step > 1) append(text, SHAPE_BYTES, ":%lld", (long long)subscript->step);
    }
    append(text, SHAPE_BYTES, "]");
}

static const struct subscript everything = {.step = 1, .is_slice = true};

exit_status result_select(struct result *result, const struct selection *selection) {
    if (!selection->count) return EXIT_OK;
    if (selection->count > result->layout.rank)
        return REFUSE("`%s` has %d axes, but %d indices are given", result->name, result->layout.rank,
                      selection->count);
    struct walk walks[GSTEP_MAX_RANK] = {{}};
    gstep_layout layout = {.type = result->layout.type};
    for (int axis = 0; axis < result->layout.rank; axis++) {
        struct subscript subscript = axis < selection->count ? selection->at[axis] : everything;
        TRY(plan_walk(result, axis, subscript, &walks[axis]));
        if (subscript.is_slice) layout.shape[layout.rank++] = (int64_t)walks[axis].count;
    }
    for (size_t row = 0; result->is_record && row < walks->count; row++)
        result->steps[row] = result->steps[walks->start + row * walks->stride];

    char *selected = malloc(layout_bytes(&layout) + 1);
    exit_status status = !selected               ? OUT_OF_MEMORY()
                         : layout_count(&layout) ? copy_selected(result, walks, selected)
                                                 : EXIT_OK;
    free(result->storage);
    result->array = nullptr, result->spread = nullptr;
    result->values = result->storage = selected;
    result->layout = layout;
    result->is_list &= selection->at[0].is_slice;
    describe(selection, result->index);
    return status;
}

exit_status result_select_plane(struct result *result) {
    if (result->layout.rank != 3 || result->is_list || result->is_record) return EXIT_OK;
    struct subscript middle = {.start = result->layout.shape[0] / 2, .step = 1, .has_start = true};
    return result_select(result, &(struct selection){3, {middle, everything, everything}});
}
