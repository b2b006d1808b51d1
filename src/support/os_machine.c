// Clocks, processors, memory and the floating-point environment.
#include "support/os.h"

#include "support/hash.h"
#include "support/integers.h"

#include <gnu/libc-version.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

constexpr int VECTOR_ALIGNMENT = 64;
constexpr int HUGE_FROM_BYTES = 4 << 20;
constexpr int MAP_FROM_BYTES = 1 << 20;
constexpr int GUARD_BYTES = 64 << 10;

double os_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int process_id;
static void note_process_id(void) { process_id = getpid(); }

static void watch_process_id(void) {
    note_process_id();
    pthread_atfork(nullptr, nullptr, note_process_id);
}

// Every GPU call asks, so it is not a system call.
int os_process_id(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_process_id);
    return process_id;
}

void os_yield(void) { sched_yield(); }
void os_nap(void) { nanosleep(&(struct timespec){.tv_nsec = 1}, nullptr); }

// Copies the rest of the file's first line that starts with `key`, less any separator. Empty if there is none.
static void read_entry(const char *path, const char *key, char *value, size_t capacity) {
    *value = '\0';
    FILE *file = fopen(path, "re");
    if (!file) return;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        const char *rest = line + strlen(key);
        rest += strspn(rest, " \t:");
        snprintf(value, capacity, "%.*s", (int)strcspn(rest, "\n"), rest);
        break;
    }
    fclose(file);
}

int os_cpu_count(void) {
    cpu_set_t allowed;
    int count =
        sched_getaffinity(0, sizeof allowed, &allowed) ? (int)sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    char limit[64], *rest;
    read_entry("/sys/fs/cgroup/cpu.max", "", limit, sizeof limit);
    int64_t quota = strtoll(limit, &rest, 10), period = strtoll(rest, nullptr, 10);
    if (quota > 0 && period > 0) count = (int)min_i64(count, ceil_div(quota, period));
    return max_int(count, 1);
}

uint64_t os_cpu_identity(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 0 : XXH3_64bits(&allowed, sizeof allowed);
}

int os_cache_bytes(int level) {
    long bytes = sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
    if (bytes > 0) return (int)bytes;
    return level == 1 ? 32 << 10 : 512 << 10;
}

void os_cpu_name(char *name, size_t capacity) {
    read_entry("/proc/cpuinfo", "model name", name, capacity);
    if (!*name) snprintf(name, capacity, "CPU");
}

void os_memory(uint64_t *free_bytes, uint64_t *total_bytes) {
    char available[64], swap[64];
    read_entry("/proc/meminfo", "MemAvailable", available, sizeof available);
    read_entry("/proc/meminfo", "SwapFree", swap, sizeof swap);
    *total_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    *free_bytes = *available ? 1024 * (strtoull(available, nullptr, 10) + strtoull(swap, nullptr, 10)) : *total_bytes;

    char limit[64], used[64];
    read_entry("/sys/fs/cgroup/memory.max", "", limit, sizeof limit);
    read_entry("/sys/fs/cgroup/memory.stat", "anon ", used, sizeof used);
    int64_t allowed = strtoll(limit, nullptr, 10);
    if (allowed <= 0) return;
    *total_bytes = (uint64_t)min_i64((int64_t)*total_bytes, allowed);
    *free_bytes = (uint64_t)min_i64((int64_t)*free_bytes, max_i64(allowed - strtoll(used, nullptr, 10), 0));
}

uint64_t os_resident_bytes(void) {
    char kibibytes[64];
    read_entry("/proc/self/status", "RssAnon", kibibytes, sizeof kibibytes);
    return 1024 * strtoull(kibibytes, nullptr, 10);
}

// Large blocks are mapped, so that their pages cost nothing until they are used.
void *os_allocate_zeros(size_t bytes) {
    if (bytes < MAP_FROM_BYTES) {
        bytes = (size_t)round_up((int64_t)bytes + 1, VECTOR_ALIGNMENT);
        void *memory = aligned_alloc(VECTOR_ALIGNMENT, bytes);
        return memory ? memset(memory, 0, bytes) : nullptr;
    }
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void *os_resize(void *old, size_t bytes) {
    void *memory = realloc(old, bytes);
    // Whole pages, so that the allocator's mapping stays in one piece.
    size_t into_page = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    if (memory && bytes >= HUGE_FROM_BYTES) madvise((char *)memory - into_page, bytes + into_page, MADV_HUGEPAGE);
    return memory;
}

void os_free_zeros(void *memory, size_t bytes) {
    if (bytes < MAP_FROM_BYTES)
        free(memory);
    else if (memory)
        munmap(memory, bytes);
}

void *os_allocate_stack(size_t bytes) {
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    if (!mprotect(memory, GUARD_BYTES, PROT_NONE)) return memory;
    munmap(memory, bytes);
    return nullptr;
}

void os_free_stack(void *memory, size_t bytes) { munmap(memory, bytes); }

static locale_t c_locale;
static void create_c_locale(void) { c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

double os_parse_double(const char *text, char **end) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_c_locale);
    return strtod_l(text, end, c_locale);
}

#if defined __x86_64__

const char *os_cpu_features(struct arena *arena) {
    static const unsigned leaves[][2] = {{1, 0}, {7, 0}, {7, 1}, {0x80000001, 0}};
    struct text features = {.arena = arena};
    for (int i = 0; i < COUNT_OF(leaves); i++) {
        unsigned a = 0, b = 0, c = 0, d = 0;
        __get_cpuid_count(leaves[i][0], leaves[i][1], &a, &b, &c, &d);
        if (leaves[i][0] == 1) b = 0; // It names the core that asked.
        text_format(&features, "%x %x %x %x ", a, b, c, d);
    }
    return text_string(&features);
}

int os_vector_bytes(void) {
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) return 64;
    return __builtin_cpu_supports("avx2") ? 32 : 16;
}

bool os_has_libmvec(void) { return strverscmp(gnu_get_libc_version(), "2.35") >= 0; }

void os_relax(void) { __builtin_ia32_pause(); }

uint64_t os_enter_float_mode(bool flush) {
    enum { NO_TRAPS = 0x1F80, FLUSH_RESULTS_AND_INPUTS = 0x8040 };
    unsigned saved = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(NO_TRAPS | (flush ? FLUSH_RESULTS_AND_INPUTS : 0));
    return saved;
}

void os_leave_float_mode(uint64_t saved) { __builtin_ia32_ldmxcsr((unsigned)saved); }

#elif defined __aarch64__

const char *os_cpu_features(struct arena *arena) {
    return arena_format(arena, "%lx %lx", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}

int os_vector_bytes(void) { return 16; }

bool os_has_libmvec(void) { return false; }

void os_relax(void) { __asm__ volatile("yield"); }

void os_leave_float_mode(uint64_t saved) { __asm__ volatile("msr fpcr, %0" : : "r"(saved)); }

uint64_t os_enter_float_mode(bool flush) {
    constexpr int FLUSH = 1 << 24;
    uint64_t saved;
    __asm__ volatile("mrs %0, fpcr" : "=r"(saved));
    os_leave_float_mode(flush ? FLUSH : 0);
    return saved;
}

#else
#error "gridstep runs on x86-64 and 64-bit Arm"
#endif
