// Files and directories.
#include "support/os.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool os_read_file(struct arena *arena, const char *path, struct bytes *out) {
    FILE *file = fopen(path, "rbe");
    if (!file) return false;
    struct stat about;
    char *data = fstat(fileno(file), &about) ? nullptr : arena_allocate(arena, (size_t)about.st_size + 1);
    if (data) *out = (struct bytes){data, fread(data, 1, (size_t)about.st_size, file)};
    fclose(file);
    return data && out->count == (size_t)about.st_size;
}

bool os_write_file(const char *path, const struct bytes *parts, int part_count) {
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft) return false;
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0) return false;
    bool whole = true;
    for (int i = 0; i < part_count && whole; i++)
        whole = write(descriptor, parts[i].data, parts[i].count) == (ssize_t)parts[i].count;
    whole = !close(descriptor) && whole && !rename(draft, path);
    if (!whole) unlink(draft);
    return whole;
}

void os_touch(const char *path) { utimensat(AT_FDCWD, path, nullptr, 0); }

const char *os_file_identity(struct arena *arena, const char *path) {
    struct stat about = {};
    stat(path, &about);
    return arena_format(arena, "%s %lld %lld.%ld", path, (long long)about.st_size, (long long)about.st_mtim.tv_sec,
                        about.st_mtim.tv_nsec);
}

bool os_private_directory(struct arena *arena, const char *path) {
    struct stat about;
    if (stat(path, &about)) {
        for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
            mkdir(arena_format(arena, "%.*s", (int)(slash - path), path), S_IRWXU);
        mkdir(path, S_IRWXU);
        if (stat(path, &about)) return false;
    }
    return S_ISDIR(about.st_mode) && about.st_uid == geteuid() && !(about.st_mode & (S_IWGRP | S_IWOTH));
}

const char *os_temporary_directory(struct arena *arena, const char *parent) {
    struct text path = {.arena = arena};
    text_format(&path, "%s/gridstep-XXXXXX", parent);
    return path.data ? mkdtemp(path.data) : nullptr;
}

// NOLINTBEGIN(clang-analyzer-unix.StdCLibraryFunctions): dirfd() cannot fail on an open directory.
void os_remove_directory(const char *path) {
    DIR *directory = opendir(path);
    if (directory) {
        for (struct dirent *entry; (entry = readdir(directory));) unlinkat(dirfd(directory), entry->d_name, 0);
        closedir(directory);
    }
    rmdir(path);
}

struct listed_file {
    const char *name;
    time_t touched;
    uint64_t bytes;
};

static int newest_first(const void *left, const void *right) {
    const struct listed_file *a = left, *b = right;
    return (a->touched < b->touched) - (a->touched > b->touched);
}

void os_trim_directory(struct arena *arena, const char *path, const char *suffix, uint64_t most_bytes) {
    DIR *directory = opendir(path);
    if (!directory) return;
    LIST(struct listed_file) files = {};
    for (struct dirent *entry; (entry = readdir(directory));) {
        const char *ending = strrchr(entry->d_name, '.');
        struct stat about;
        if (!ending || strcmp(ending, suffix) != 0 || fstatat(dirfd(directory), entry->d_name, &about, 0)) continue;
        const char *name = arena_format(arena, "%s", entry->d_name);
        PUSH(arena, files, (struct listed_file){name, about.st_mtime, (uint64_t)about.st_size});
    }
    if (files.count) qsort(files.at, (size_t)files.count, sizeof *files.at, newest_first);
    uint64_t kept = 0;
    EACH(file, files) {
        kept += file->bytes;
        if (kept > most_bytes) unlinkat(dirfd(directory), file->name, 0);
    }
    closedir(directory);
}
// NOLINTEND(clang-analyzer-unix.StdCLibraryFunctions)
