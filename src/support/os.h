// The operating system: every call to it but POSIX threads is behind this header.
#pragma once
#include "support/text.h"

/* os_machine.c */

double os_seconds(void); // Monotonic.
int os_process_id(void);
int os_cpu_count(void);         // What the affinity mask and the cgroup quota allow.
uint64_t os_cpu_identity(void); // Equal in processes that have the same affinity mask.
int os_cache_bytes(int level);  // A core's data cache; a typical size if it is not known.
void os_cpu_name(char *name, size_t capacity);
const char *os_cpu_features(struct arena *arena); // Differs between processors that need different code.
int os_vector_bytes(void);
void os_memory(uint64_t *free_bytes, uint64_t *total_bytes);
uint64_t os_resident_bytes(void); // What this process has touched of its own memory.
bool os_has_libmvec(void);        // With every function that programs can call.
void os_relax(void);              // One turn of a spin loop.
void os_yield(void);
void os_nap(void); // The shortest sleep.

void *os_allocate_zeros(size_t bytes); // Aligned for any vector; null on failure.
void os_free_zeros(void *memory, size_t bytes);
// realloc(), with huge pages for a large block: faults cost more than copying.
void *os_resize(void *old, size_t bytes);
void *os_allocate_stack(size_t bytes); // Its lowest pages fault, to catch an overflow. Null on failure.
void os_free_stack(void *memory, size_t bytes);

// Rounds to nearest with no traps, and keeps or flushes subnormals. Returns the caller's mode, to be restored.
uint64_t os_enter_float_mode(bool flush);
void os_leave_float_mode(uint64_t saved);

double os_parse_double(const char *text, char **end); // strtod, whatever the locale.

/* os_process.c */

const char *os_environment(const char *name); // Null if unset or empty.

void *os_library_open(const char *name); // Null on failure, with the reason in os_library_error().
const char *os_library_error(void);
void os_library_close(void *library);
// Stores the function's address in the function pointer at `place`.
bool os_library_function(void *library, const char *name, void *place);
const char *os_library_path(void *library);

const char *os_find_program(struct arena *arena, const char *name); // Null if it is not on the PATH.

// Runs a program, with no shell, and collects what it prints. Fails if it does, or if it outlasts `seconds`.
gstep_status os_run(const char *const *arguments, double seconds, struct text *output);

// Calls `function` on a new thread with a large stack and waits for it. The thread's error message is passed on.
gstep_status os_call_on_large_stack(gstep_status (*function)(void *), void *argument);
// Calls `function`, then puts back the signal handlers that were set before it.
void os_call_keeping_signals(void (*function)(void));
bool os_start_thread(void *(*function)(void *), void *argument); // Detached, and deaf to signals.

/* os_files.c */

struct bytes {
    const char *data;
    size_t count;
};

bool os_read_file(struct arena *arena, const char *path, struct bytes *out);     // NUL-terminated.
bool os_write_file(const char *path, const struct bytes *parts, int part_count); // Appears whole, or not at all.
void os_touch(const char *path);
const char *os_file_identity(struct arena *arena, const char *path); // Changes when the file is replaced.

// Creates the directory if need be. False if someone else owns it or could write there.
bool os_private_directory(struct arena *arena, const char *path);
const char *os_temporary_directory(struct arena *arena, const char *parent); // New and private; null on failure.
void os_remove_directory(const char *path);                                  // With the files in it.
// Removes the least recently touched files whose names end in `suffix`, until the rest fit.
void os_trim_directory(struct arena *arena, const char *path, const char *suffix, uint64_t most_bytes);
