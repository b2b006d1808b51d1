// The programs in examples/ and their data, which the build puts into the command.
#pragma once
#include <stddef.h>

struct bundled_file {
    const char *path;
    const char *bytes; // A NUL follows them.
    size_t size;
};

extern const struct bundled_file bundled_files[]; // Ends with a null path.

// Puts the name of a program in `name`. False for a file of data.
bool bundled_program_name(const struct bundled_file *file, char name[64]);
