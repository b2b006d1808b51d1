// Shared libraries, child processes, threads and signals.
#include "support/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int MOST_OUTPUT_BYTES = 1 << 20;
constexpr int LARGE_STACK_BYTES = 256 << 20;

const char *os_environment(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : nullptr;
}

void *os_library_open(const char *name) { return dlopen(name, RTLD_NOW | RTLD_LOCAL); }

const char *os_library_error(void) {
    const char *reason = dlerror();
    return reason ? reason : "no reason given";
}

void os_library_close(void *library) { dlclose(library); }

bool os_library_function(void *library, const char *name, void *place) {
    void *address = dlsym(library, name);
    memcpy(place, &address, sizeof address);
    return address;
}

const char *os_library_path(void *library) {
    struct link_map *loaded;
    return dlinfo(library, RTLD_DI_LINKMAP, &loaded) ? "" : loaded->l_name;
}

const char *os_find_program(struct arena *arena, const char *name) {
    if (strchr(name, '/')) return access(name, X_OK) ? nullptr : name;
    const char *rest = os_environment("PATH");
    for (rest = rest ? rest : "/usr/bin:/bin"; *rest; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        const char *path = arena_format(arena, "%.*s/%s", length, rest, name);
        if (length && !access(path, X_OK)) return path;
        rest += length;
    }
    return nullptr;
}

// The child leads its own process group, so that its children can be stopped with it. Returns an errno.
static int spawn(const char *const *arguments, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    int error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error) error = posix_spawn(child, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

// True once the child has ended. If the application ignores SIGCHLD there is no status, and it counts as success.
static bool has_ended(pid_t child, int *status) {
    pid_t ended = waitpid(child, status, WNOHANG);
    return ended == child || (ended < 0 && errno == ECHILD);
}

// A process that another thread forks can hold the pipe open, so the child's end counts, not the pipe's.
static bool collect(pid_t child, int pipe_end, double deadline, struct text *output, int *status) {
    struct pollfd source = {.fd = pipe_end, .events = POLLIN};
    for (bool ended = false; os_seconds() < deadline;) {
        if (poll(&source, 1, ended ? 0 : source.fd < 0 ? 1 : 50) > 0) {
            char chunk[4096];
            ssize_t count = read(pipe_end, chunk, sizeof chunk);
            if (count > 0 && output->length < MOST_OUTPUT_BYTES) text_append(output, chunk, (size_t)count);
            if (count > 0) continue;
            if (count == 0) source.fd = -1;
        }
        if (ended) return true;
        ended = has_ended(child, status);
    }
    return false;
}

gstep_status os_run(const char *const *arguments, double seconds, struct text *output) {
    int ends[2], status = 0;
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC)) return FAIL(GSTEP_ERROR_COMPILER, "cannot run %s: %s", *arguments, strerror(errno));
    int error = spawn(arguments, ends[1], &child);
    close(ends[1]);
    bool finished = !error && collect(child, ends[0], os_seconds() + seconds, output, &status);
    close(ends[0]);
    if (error) return FAIL(GSTEP_ERROR_COMPILER, "cannot run %s: %s", *arguments, strerror(error));
    if (!finished) {
        kill(-child, SIGKILL);
        while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
        return FAIL(GSTEP_ERROR_COMPILER, "%s did not finish in %d s", *arguments, (int)seconds);
    }
    if (WIFSIGNALED(status)) return FAIL(GSTEP_ERROR_COMPILER, "%s died of signal %d", *arguments, WTERMSIG(status));
    if (WEXITSTATUS(status)) return FAIL(GSTEP_ERROR_COMPILER, "%s failed:\n%s", *arguments, text_string(output));
    return GSTEP_OK;
}

static bool create_thread(pthread_t *thread, size_t stack_bytes, void *(*function)(void *), void *argument) {
    pthread_attr_t attributes;
    sigset_t all, saved;
    pthread_attr_init(&attributes);
    if (stack_bytes) pthread_attr_setstacksize(&attributes, stack_bytes);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int error = pthread_create(thread, &attributes, function, argument);
    pthread_sigmask(SIG_SETMASK, &saved, nullptr);
    pthread_attr_destroy(&attributes);
    return !error;
}

bool os_start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    return create_thread(&thread, 0, function, argument) && !pthread_detach(thread);
}

struct call {
    gstep_status (*function)(void *);
    void *argument;
    gstep_status status;
    char message[2048];
};

static void *make_call(void *pointer) {
    struct call *call = pointer;
    call->status = call->function(call->argument);
    snprintf(call->message, sizeof call->message, "%s", gstep_last_error());
    return nullptr;
}

gstep_status os_call_on_large_stack(gstep_status (*function)(void *), void *argument) {
    struct call call = {.function = function, .argument = argument};
    pthread_t thread;
    if (!create_thread(&thread, LARGE_STACK_BYTES, make_call, &call)) return OUT_OF_MEMORY();
    pthread_join(thread, nullptr);
    return call.status ? FAIL(call.status, "%s", call.message) : GSTEP_OK;
}

void os_call_keeping_signals(void (*function)(void)) {
    constexpr int STANDARD_SIGNALS = 32;
    struct sigaction saved[STANDARD_SIGNALS];
    for (int number = 1; number < STANDARD_SIGNALS; number++) sigaction(number, nullptr, &saved[number]);
    function();
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        struct sigaction now;
        sigaction(number, nullptr, &now);
        if (now.sa_handler != saved[number].sa_handler || now.sa_flags != saved[number].sa_flags)
            sigaction(number, &saved[number], nullptr);
    }
}
