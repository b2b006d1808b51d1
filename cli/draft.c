#include "draft.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static exit_status refuse(const char *path) { return REFUSE("cannot write %s: %s", path, strerror(errno)); }

// Tries a file in the nearest directory that exists, since permission bits do not tell everything.
static exit_status probe_directory(const char *path) {
    char copy[PATH_MAX], probe[PATH_MAX + 16];
    snprintf(copy, sizeof copy, "%s", path);
    for (char *directory = dirname(copy);; directory = dirname(directory)) {
        snprintf(probe, sizeof probe, "%s/.XXXXXX", directory);
        int descriptor = mkstemp(probe);
        if (descriptor >= 0) {
            close(descriptor);
            unlink(probe);
            return EXIT_OK;
        }
        int error = errno;
        if (error == ENOENT && access(directory, F_OK) && strcmp(directory, ".") != 0) continue;
        errno = error;
        return refuse(path);
    }
}

exit_status draft_plan(struct draft *draft, const char *path) {
    struct stat about;
    bool exists = !stat(path, &about);
    if (!exists && errno != ENOENT) return refuse(path);
    if (exists && S_ISDIR(about.st_mode)) return REFUSE("cannot write %s: it is a directory", path);
    if (exists && access(path, W_OK)) return refuse(path);
    draft->is_direct = exists && !S_ISREG(about.st_mode);
    // A link stays a link, and what it points to is replaced.
    if (draft->is_direct || !realpath(path, draft->path)) snprintf(draft->path, sizeof draft->path, "%s", path);
    return draft->is_direct ? EXIT_OK : probe_directory(draft->path);
}

const char *draft_begin(struct draft *draft) {
    if (draft->is_direct) return draft->path;
    for (char *slash = draft->path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(draft->path, ACCESSPERMS);
    }
    const char *slash = strrchr(draft->path, '/');
    snprintf(draft->temporary, sizeof draft->temporary, "%.*s.draft-XXXXXX", slash ? (int)(slash + 1 - draft->path) : 0,
             draft->path);
    int descriptor = mkstemp(draft->temporary);
    if (descriptor < 0) {
        *draft->temporary = '\0';
        complain("cannot write %s: %s", draft->path, strerror(errno));
        return NULL;
    }
    struct stat about;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, stat(draft->path, &about) ? DEFFILEMODE & ~mask : about.st_mode & ACCESSPERMS);
    close(descriptor);
    return draft->temporary;
}

exit_status draft_commit(struct draft *draft) {
    if (!draft->is_direct && rename(draft->temporary, draft->path))
        return FAIL("cannot write %s: %s", draft->path, strerror(errno));
    *draft->temporary = '\0';
    return EXIT_OK;
}

void draft_discard(struct draft *draft) {
    if (*draft->temporary) unlink(draft->temporary);
}
