// Bytes as a file with a path, which lasts until it is closed.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct sample {
    int file;
    char path[32];
};

static inline struct sample sample_create(const void *data, size_t size) {
    struct sample sample = {memfd_create("sample", 0)};
    if (write(sample.file, data, size) != (ssize_t)size) abort();
    snprintf(sample.path, sizeof sample.path, "/proc/self/fd/%d", sample.file);
    return sample;
}
