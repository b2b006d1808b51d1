#include "pictures/figure.h"

static bool is_plot(const struct target *target) {
    int64_t curves = 0;
    for (const struct result *result = target->results; result < target->results + target->count; result++) {
        if (!count_curves(result) || result->is_record != target->results->is_record) return false;
        curves += count_curves(result);
    }
    return curves <= CURVE_INKS;
}

static exit_status check_shapes(const struct target *target) {
    const struct result *first = target->results;
    const char *label = target->draft.label;
    if (is_plot(target)) return EXIT_OK;
    if (target->count > 1)
        return REFUSE("%s can show one plane, or up to %d curves that are all records or all fields; give each result "
                      "its own file",
                      label, CURVE_INKS);
    if (!first->layout.rank)
        return REFUSE("`%s` is one number, so %s would show nothing; record it to plot it", first->name, label);
    if (first->layout.rank == 2) return EXIT_OK;
    return REFUSE("%s can show two axes, but `%s` has %d; choose, as in -o '%s[%s0]=%s'", label, first->name,
                  first->layout.rank, first->name, first->is_record ? ":, " : "", label);
}

exit_status figure_check(const struct target *target) {
    TRY(check_shapes(target));
    struct lettering *lettering;
    exit_status status = lettering_open(&lettering);
    lettering_close(lettering);
    return status;
}

static void draw_captions(const struct target *target, struct canvas *canvas, struct box box,
                          const struct range *range) {
    char text[256] = "";
    for (int i = 0; i < target->count; i++)
        append(text, sizeof text, "%s%s%s", i ? ", " : "", target->results[i].name, target->results[i].index);
    int y = box.top - 18;
    canvas_text(canvas, box.left, y, FROM_LEFT, LARGE_TEXT, text);

    nonfinite_text(range, text);
    if (target->step != NO_STEP && !target->results->is_record)
        append(text, sizeof text, "%sstep %lld", *text ? " at " : "", (long long)target->step);
    if (!layout_count(&target->results->layout)) append(text, sizeof text, " no values");
    canvas_text(canvas, range->nans || range->infinities ? canvas->width - 12 : box.left + box.width, y, FROM_RIGHT,
                SMALL_TEXT, text);
}

exit_status figure_draw(struct target *target, struct canvas *canvas) {
    target->shown.nans = target->shown.infinities = 0;
    for (int i = 0; i < target->count; i++) TRY(range_extend(&target->shown, &target->results[i]));
    struct box box;
    TRY((is_plot(target) ? draw_curves : draw_plane)(target, canvas, &box));
    canvas_outline(canvas, box);
    draw_captions(target, canvas, box, &target->shown);
    return EXIT_OK;
}
