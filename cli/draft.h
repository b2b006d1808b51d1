// A file that is written under a temporary name, and takes the place of the real one only when it is whole.
#pragma once
#include "cli.h"

#include <limits.h>

struct draft {
    char path[PATH_MAX];
    char temporary[PATH_MAX + 16]; // Empty until it has been created.
    bool is_direct;                // A device or a pipe, which a rename would destroy.
};

// Checks that the file could be written, and changes nothing.
exit_status draft_plan(struct draft *draft, const char *path);
// Creates the temporary file and any directories above it. Returns its name, or NULL after reporting why not.
const char *draft_begin(struct draft *draft);
exit_status draft_commit(struct draft *draft);
void draft_discard(struct draft *draft); // Does nothing after a commit.
