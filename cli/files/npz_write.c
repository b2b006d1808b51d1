// Results as a .npz file, stored without compression as numpy.savez does.
#include "files/format.h"

#include <minizip/zip.h>
#include <string.h>

struct archive {
    zipFile zip;
    const struct draft *draft;
};

exit_status npz_check(const struct target *target) {
    if (target->draft.is_direct)
        return REFUSE("cannot write %s: a .npz file must be an ordinary file", target->draft.label);
    for (int i = 0; i < target->count; i++)
        for (int earlier = 0; earlier < i; earlier++)
            if (!strcmp(target->results[i].name, target->results[earlier].name))
                return REFUSE("`%s` would be in %s twice; give each slice its own file", target->results[i].name,
                              target->draft.label);
    return EXIT_OK;
}

static exit_status put_zipped(void *context, const void *bytes, size_t count) {
    const struct archive *archive = context;
    return zipWriteInFileInZip(archive->zip, bytes, (unsigned)count) ? draft_fail(archive->draft) : EXIT_OK;
}

static exit_status put_member(struct archive *archive, const struct result *result) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s.npy", result->name);
    zip_fileinfo undated = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    if (zipOpenNewFileInZip64(archive->zip, name, &undated, nullptr, 0, nullptr, 0, nullptr, 0, 0, true))
        return draft_fail(archive->draft);
    TRY(npy_stream(result, put_zipped, archive));
    return zipCloseFileInZip(archive->zip) ? draft_fail(archive->draft) : EXIT_OK;
}

// minizip writes to the draft's own stream, so that closing the draft sees any error that minizip lets pass.
static void *lend_stream(void *stream, const void *, int) { return stream; }

static int keep_stream(void *, void *stream) { return fflush(stream); }

exit_status npz_write(struct target *target) {
    zlib_filefunc64_def functions;
    fill_fopen64_filefunc(&functions);
    functions.zopen64_file = lend_stream, functions.zclose_file = keep_stream, functions.opaque = target->draft.stream;
    struct archive archive = {zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions), &target->draft};
    if (!archive.zip) return OUT_OF_MEMORY();
    exit_status status = EXIT_OK;
    for (int i = 0; i < target->count && !status; i++) status = put_member(&archive, &target->results[i]);
    return zipClose(archive.zip, nullptr) && !status ? draft_fail(archive.draft) : status;
}
