// An array in a .npz file, which is a zip archive of .npy files.
#include "files/format.h"

#include <errno.h>
#include <minizip/unzip.h>
#include <string.h>

enum { STORED = 0, MOST_READ_BYTES = 1 << 30 };

static exit_status refuse_archive(const struct source *source) {
    return REFUSE("%s is truncated, damaged or not a .npz file; save or copy it again", source->path);
}

// The checksum is known only after the last byte, so the read that reaches it is the one that fails.
static ssize_t read_member(void *archive, char *to, size_t size) {
    int got = unzReadCurrentFile(archive, to, (unsigned)smaller(size, MOST_READ_BYTES));
    if (got < 0 || (unzeof(archive) == 1 && unzCloseCurrentFile(archive))) return errno = EBADMSG, -1;
    return got;
}

static void close_archive(struct source *source) { unzClose(source->handle); }

// Moves to the named array. With no name that is the one named like the symbol, or else the only one.
static exit_status find_member(const struct source *source, const struct wish *wish) {
    struct guess guess = {.typed = source->part ? source->part : wish->name};
    int count = 0, status = unzGoToFirstFile(source->handle);
    for (; !status; status = unzGoToNextFile(source->handle), count++) {
        char name[PATH_MAX] = "";
        if (unzGetCurrentFileInfo64(source->handle, nullptr, name, sizeof name - 1, nullptr, 0, nullptr, 0))
            return refuse_archive(source);
        if (has_ending(name, ".npy")) *strrchr(name, '.') = '\0';
        if (!strcmp(name, guess.typed)) return EXIT_OK;
        guess_offer(&guess, name);
    }
    if (status != UNZ_END_OF_LIST_OF_FILE) return refuse_archive(source);
    if (!source->part && count == 1) return unzGoToFirstFile(source->handle) ? refuse_archive(source) : EXIT_OK;
    return source_refuse_part(source, "array", &guess);
}

exit_status npz_open(struct source *source, const struct wish *wish) {
    int64_t archive_bytes = source_file_bytes(source);
    if (archive_bytes < 0) return REFUSE("cannot read %s: a .npz file must be an ordinary file", source->path);
    if (!(source->handle = unzOpen64(source->path))) return refuse_archive(source);
    source->release = close_archive;
    TRY(find_member(source, wish));

    unz_file_info64 member;
    if (unzGetCurrentFileInfo64(source->handle, &member, nullptr, 0, nullptr, 0, nullptr, 0) ||
        member.compressed_size > (uint64_t)archive_bytes ||
        member.uncompressed_size >
            member.compressed_size * (member.compression_method == STORED ? 1 : MOST_DEFLATE_RATIO))
        return refuse_archive(source);
    if ((member.compression_method != STORED && member.compression_method != Z_DEFLATED) || member.flag & 1)
        return REFUSE("%s is encrypted or compressed in a way that NumPy does not use; save it with numpy.savez",
                      source->path);
    if (unzOpenCurrentFile(source->handle)) return refuse_archive(source);
    fclose(source->file);
    if (!(source->file = fopencookie(source->handle, "rb", (cookie_io_functions_t){.read = read_member})))
        return OUT_OF_MEMORY();
    return npy_read_header(source, (int64_t)member.uncompressed_size);
}
