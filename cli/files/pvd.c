// A series for ParaView. Each snapshot of run.pvd is a VTK image in run/, and the file lists them with their steps.
#include "files/format.h"

#include <stdlib.h>
#include <string.h>

#define ENTRY_START "<DataSet timestep=\""

struct collection {
    int64_t *steps;
    size_t count, capacity, listed;
};

// Both as the list gives it, which is from the list's own directory, and as a path.
static const char *name_image(const struct target *target, int64_t step, char path[PATH_MAX + 32]) {
    const char *label = target->draft.label, *slash = strrchr(label, '/');
    snprintf(path, PATH_MAX + 32, "%.*s/step_" STEP_FORMAT ".vti", (int)(strlen(label) - strlen(".pvd")), label,
             (long long)step);
    return path + (slash ? slash + 1 - label : 0);
}

static exit_status plan_image(const struct target *target, struct target *image) {
    char path[PATH_MAX + 32];
    if (*name_image(target, target->step, path) == '/')
        return REFUSE("%s needs a name before its ending", target->draft.label);
    TRY(target_plan(image, &vti_format, path, target->style));
    image->results = target->results, image->count = target->count;
    return EXIT_OK;
}

exit_status pvd_check(const struct target *target) {
    struct target image;
    TRY(plan_image(target, &image));
    return vti_check(target);
}

static exit_status note_step(struct collection *collection, int64_t step) {
    if (collection->count == collection->capacity) {
        int64_t *grown = reallocarray(collection->steps, 2 * collection->capacity + 16, sizeof *grown);
        if (!grown) return OUT_OF_MEMORY();
        collection->steps = grown, collection->capacity = 2 * collection->capacity + 16;
    }
    collection->steps[collection->count++] = step;
    return EXIT_OK;
}

// A resumed run keeps what the list has from before the checkpoint.
static exit_status keep_earlier_steps(const struct target *target, struct collection *collection) {
    FILE *file = target->is_resumed && !target->draft.is_direct ? fopen(target->draft.path, "re") : nullptr;
    if (!file) return EXIT_OK;
    exit_status status = EXIT_OK;
    for (char line[PATH_MAX]; !status && fgets(line, sizeof line, file);) {
        const char *entry = strstr(line, ENTRY_START);
        int64_t step = entry ? strtoll(entry + strlen(ENTRY_START), nullptr, 10) : target->step;
        if (step < target->step) status = note_step(collection, step);
    }
    fclose(file);
    return status;
}

exit_status pvd_add(struct target *target) {
    if (!target->series) {
        if (!(target->series = calloc(1, sizeof(struct collection)))) return OUT_OF_MEMORY();
        TRY(keep_earlier_steps(target, target->series));
    }
    struct target image = {};
    exit_status status = plan_image(target, &image);
    if (!status) status = target_write(&image);
    if (!status) status = draft_commit(&image.draft);
    target_close(&image);
    TRY(status);
    struct collection *collection = target->series;
    TRY(note_step(collection, target->step));
    // The list follows the run, so that ParaView can look in, but a long one is not written anew for each snapshot.
    return collection->count - collection->listed > collection->listed / 64 ? pvd_settle(target, false) : EXIT_OK;
}

exit_status pvd_settle(struct target *target, bool) {
    struct collection *collection = target->series;
    if (!collection || collection->listed == collection->count) return EXIT_OK;
    TRY(draft_open(&target->draft));
    FILE *stream = target->draft.stream;
    fputs("<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n", stream);
    for (size_t i = 0; i < collection->count; i++) {
        char path[PATH_MAX + 32];
        fprintf(stream, ENTRY_START "%lld\" file=\"", (long long)collection->steps[i]);
        put_xml_text(stream, name_image(target, collection->steps[i], path));
        fputs("\"/>\n", stream);
    }
    fputs("</Collection>\n</VTKFile>\n", stream);
    collection->listed = collection->count;
    return draft_commit(&target->draft);
}

void pvd_abandon(struct target *target) {
    free(((struct collection *)target->series)->steps);
    free(target->series);
}
