// A file that is written under a temporary name, and takes the place of the real one only when it is whole.
#pragma once
#include "cli.h"

#include <limits.h>

struct draft {
    char label[PATH_MAX];          // The path as the user gave it.
    char path[PATH_MAX];           // Absolute and free of links, so that two names of one file are equal.
    char temporary[PATH_MAX + 48]; // Empty until it has been created.
    FILE *stream;
    bool is_direct;  // A device or a pipe, which a rename would destroy.
    bool is_durable; // Must outlast a power cut too, which takes time.
};

// Checks that the file could be written, and changes nothing.
exit_status draft_plan(struct draft *draft, const char *path);
// Creates the temporary file and any directories above it.
exit_status draft_open(struct draft *draft);
const char *draft_file(const struct draft *draft); // Its name, for libraries that open files themselves.
exit_status draft_put(struct draft *draft, const void *bytes, size_t count);
exit_status draft_fail(const struct draft *draft); // Reports errno.
exit_status draft_close(struct draft *draft);
exit_status draft_commit(struct draft *draft); // Closes it, if that is still due.
void draft_discard(struct draft *draft);       // Does nothing after a commit.
