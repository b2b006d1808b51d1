#include "files/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static exit_status refuse(const char *path) { return REFUSE("cannot write %s: %s", path, strerror(errno)); }

exit_status draft_fail(const struct draft *draft) { return FAIL("cannot write %s: %s", draft->label, strerror(errno)); }

// Resolves as much of the path as exists into `found`, and returns the rest.
static const char *resolve(const char *path, char found[PATH_MAX]) {
    char start[PATH_MAX];
    for (size_t length = strlen(path); length;) {
        snprintf(start, sizeof start, "%.*s", (int)length, path);
        if (realpath(start, found)) return path + length;
        if (errno != ENOENT) return nullptr;
        do length--;
        while (length && path[length - 1] != '/');
    }
    return realpath(".", found) ? path : nullptr;
}

// Creates a file of a new name. Unlike mkstemp() it obeys the umask, which threads cannot read safely.
static int create_in(const char *directory, mode_t mode, char name[PATH_MAX + 48]) {
    static _Atomic unsigned serial;
    int descriptor;
    do {
        snprintf(name, PATH_MAX + 48, "%s/.gridstep-draft-%d-%u", directory, (int)getpid(), serial++);
        descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0) *name = '\0';
    return descriptor;
}

exit_status draft_plan(struct draft *draft, const char *path) {
    struct stat about;
    bool exists = !stat(path, &about);
    if (!exists && (errno != ENOENT || !*path)) return refuse(path);
    if (exists && S_ISDIR(about.st_mode)) return REFUSE("cannot write %s: it is a directory", path);
    if (exists && access(path, W_OK)) return refuse(path);
    snprintf(draft->label, sizeof draft->label, "%s", path);
    snprintf(draft->path, sizeof draft->path, "%s", path);
    if ((draft->is_direct = exists && !S_ISREG(about.st_mode))) return EXIT_OK;

    // A link stays a link, and what it points to is replaced.
    char found[PATH_MAX], probe[PATH_MAX + 48];
    const char *rest = resolve(path, found);
    if (!rest) return refuse(path);
    if (snprintf(draft->path, PATH_MAX, "%s%s%s", found, *rest ? "/" : "", rest) >= PATH_MAX ||
        strlen(strrchr(draft->path, '/') + 1) > NAME_MAX)
        return errno = ENAMETOOLONG, refuse(path);
    // Permission bits do not tell everything, so a file is tried in the nearest directory.
    int descriptor = create_in(*rest ? found : dirname(found), S_IRUSR, probe);
    if (descriptor < 0) return refuse(path);
    close(descriptor);
    unlink(probe);
    return EXIT_OK;
}

static char *directory_of(const struct draft *draft, char copy[PATH_MAX]) {
    return dirname(memcpy(copy, draft->path, PATH_MAX));
}

static int create_temporary(struct draft *draft) {
    for (char *slash = draft->path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(draft->path, ACCESSPERMS);
    }
    char copy[PATH_MAX];
    struct stat about;
    bool exists = !stat(draft->path, &about);
    int descriptor = create_in(directory_of(draft, copy), exists ? S_IRUSR | S_IWUSR : DEFFILEMODE, draft->temporary);
    if (exists && descriptor >= 0) fchmod(descriptor, about.st_mode & ACCESSPERMS);
    return descriptor;
}

exit_status draft_open(struct draft *draft) {
    int descriptor = draft->is_direct ? open(draft->path, O_WRONLY | O_CLOEXEC) : create_temporary(draft);
    if (descriptor < 0) return draft_fail(draft);
    if ((draft->stream = fdopen(descriptor, "wb"))) return EXIT_OK;
    close(descriptor);
    return OUT_OF_MEMORY();
}

const char *draft_file(const struct draft *draft) { return draft->is_direct ? draft->path : draft->temporary; }

exit_status draft_put(struct draft *draft, const void *bytes, size_t count) {
    return fwrite(bytes, 1, count, draft->stream) == count ? EXIT_OK : draft_fail(draft);
}

exit_status draft_close(struct draft *draft) {
    FILE *stream = draft->stream;
    draft->stream = nullptr;
    if (!stream) return EXIT_OK;
    bool failed = fflush(stream) || ferror(stream) || (draft->is_durable && !draft->is_direct && fsync(fileno(stream)));
    exit_status status = failed ? draft_fail(draft) : EXIT_OK;
    return fclose(stream) && !status ? draft_fail(draft) : status;
}

// Until its directory is on the disk, a power cut may bring back the earlier file. That one is whole too.
static void sync_directory(const struct draft *draft) {
    char copy[PATH_MAX];
    int descriptor = open(directory_of(draft, copy), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

exit_status draft_commit(struct draft *draft) {
    TRY(draft_close(draft));
    if (draft->is_direct) return EXIT_OK;
    if (rename(draft->temporary, draft->path)) return draft_fail(draft);
    *draft->temporary = '\0';
    if (draft->is_durable) sync_directory(draft);
    return EXIT_OK;
}

void draft_discard(struct draft *draft) {
    if (draft->stream) fclose(draft->stream);
    if (*draft->temporary) unlink(draft->temporary);
    draft->stream = nullptr;
    *draft->temporary = '\0';
}
