// Snapshots as the frames of an animated GIF, each encoded as it comes.
#include "files/format.h"
#include "pictures/figure.h"

#include <cgif.h>
#include <string.h>
#include <unistd.h>

constexpr int FRAME_CENTISECONDS = 6;

// Never fails, so that cgif frees all that it holds. The stream remembers an error.
static int put_bytes(void *draft, const uint8_t *bytes, size_t count) {
    FILE *stream = ((struct draft *)draft)->stream;
    if (!ferror(stream)) fwrite(bytes, 1, count, stream);
    return 0;
}

// A GIF cannot be added to, so a resumed run leaves the earlier one alone and makes a sequel.
static exit_status rename_as_sequel(struct target *target) {
    char path[PATH_MAX + 32];
    const char *label = target->draft.label, *ending = strrchr(label, '.');
    snprintf(path, sizeof path, "%.*s-from-%lld%s", (int)(ending - label), label, (long long)target->step, ending);
    return draft_plan(&target->draft, path);
}

static exit_status start_film(struct target *target, struct canvas *canvas) {
    if (target->is_resumed && !target->draft.is_direct && !access(target->draft.path, F_OK))
        TRY(rename_as_sequel(target));
    TRY(draft_open(&target->draft));
    CGIF_Config film = {.pGlobalPalette = (uint8_t *)canvas->palette,
                        .numGlobalPaletteEntries = PALETTE_SIZE,
                        .attrFlags = CGIF_ATTR_IS_ANIMATED,
                        .width = (uint16_t)canvas->width,
                        .height = (uint16_t)canvas->height,
                        .pWriteFn = put_bytes,
                        .pContext = &target->draft};
    return (target->series = cgif_newgif(&film)) ? EXIT_OK : OUT_OF_MEMORY();
}

static exit_status add_frame(struct target *target, struct canvas *canvas) {
    TRY(figure_draw(target, canvas));
    if (!target->series) TRY(start_film(target, canvas));
    CGIF_FrameConfig frame = {.pImageData = canvas->pixels,
                              .genFlags = CGIF_FRAME_GEN_USE_TRANSPARENCY | CGIF_FRAME_GEN_USE_DIFF_WINDOW,
                              .delay = FRAME_CENTISECONDS};
    if (cgif_addframe(target->series, &frame)) return OUT_OF_MEMORY();
    return ferror(target->draft.stream) ? draft_fail(&target->draft) : EXIT_OK;
}

exit_status gif_add(struct target *target) {
    struct canvas canvas = {};
    exit_status status = add_frame(target, &canvas);
    canvas_free(&canvas);
    return status;
}

exit_status gif_settle(struct target *target, bool is_complete) {
    if (!is_complete || !target->series) return EXIT_OK;
    int error = cgif_close(target->series);
    target->series = nullptr;
    return error ? OUT_OF_MEMORY() : draft_commit(&target->draft);
}

void gif_abandon(struct target *target) { cgif_close(target->series); }
