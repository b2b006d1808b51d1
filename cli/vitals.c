#include "vitals.h"

#include <dirent.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    int64_t slack;
} kinds[VITALS] = {
    [MEMORY_BYTES] = {"memory_bytes", 1000000},
    [DESCRIPTORS] = {"descriptors", 0},
    [THREADS] = {"threads", 0},
    [MAPPINGS] = {"mappings", 32},
    [OBJECTS] = {"objects", 0},
    [ARRAY_BYTES] = {"array_bytes", 0},
    [DEVICE_BYTES] = {"device_bytes", 16 << 20},
};

static int64_t count_entries(const char *path) {
    DIR *directory = opendir(path);
    int64_t count = 0;
    for (const struct dirent *entry; directory && (entry = readdir(directory));) count += entry->d_name[0] != '.';
    if (directory) closedir(directory);
    return count;
}

static int64_t count_mappings(void) {
    FILE *file = fopen("/proc/self/maps", "r");
    int64_t count = 0;
    for (int letter; file && (letter = getc(file)) != EOF;) count += letter == '\n';
    if (file) fclose(file);
    return count;
}

static int64_t resident_bytes(void) {
    malloc_trim(0);
    FILE *file = fopen("/proc/self/statm", "r");
    long long pages = 0, file_pages = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel writes these numbers.
    if (file && fscanf(file, "%*d %lld %lld", &pages, &file_pages) != 2) pages = file_pages = 0;
    if (file) fclose(file);
    return (pages - file_pages) * sysconf(_SC_PAGESIZE);
}

// Only CUDA's driver says how much of a device is in use.
static int64_t device_bytes(const gstep_device *device) {
    static gstep_device_info infos[MOST_DEVICES];
    int count = strncmp(gstep_device_id(device), "cuda", 4) ? 0 : gstep_device_list(infos, MOST_DEVICES);
    for (int i = 0; i < count && i < MOST_DEVICES; i++)
        if (!strcmp(infos[i].id, gstep_device_id(device))) return (int64_t)(infos[i].total_bytes - infos[i].free_bytes);
    return 0;
}

struct vitals vitals_read(gstep_device *const *devices, int count) {
    struct vitals now = {};
    for (int i = 0; i < count; i++) now.of[DEVICE_BYTES] += device_bytes(devices[i]);
    gstep_usage usage = gstep_get_usage();
    now.of[OBJECTS] = usage.arrays + usage.operators + usage.queues + usage.events + usage.kernels;
    now.of[ARRAY_BYTES] = usage.used_bytes + usage.pinned_bytes;
    now.of[DESCRIPTORS] = count_entries("/proc/self/fd");
    now.of[THREADS] = count_entries("/proc/self/task");
    now.of[MAPPINGS] = count_mappings();
    now.of[MEMORY_BYTES] = resident_bytes();
    return now;
}

static bool grew(const struct vitals readings[3], enum vital vital) {
    int64_t start = readings[0].of[vital], middle = readings[1].of[vital], end = readings[2].of[vital];
    // Other programs take device memory too, so that counts only if it keeps growing.
    if (vital == DEVICE_BYTES) return middle - start > kinds[vital].slack && end - middle > kinds[vital].slack;
    return end - start > kinds[vital].slack;
}

bool vitals_report(const struct vitals readings[3], bool json) {
    bool is_well = true;
    for (enum vital vital = 0; vital < VITALS; vital++) {
        long long start = readings[0].of[vital], growth = readings[2].of[vital] - start;
        if (json)
            printf("\"%s\": {\"start\": %lld, \"growth\": %lld}, ", kinds[vital].name, start, growth);
        else
            printf("%-13s %12lld %+10lld\n", kinds[vital].name, start, growth);
        if (grew(readings, vital)) complain("%s grew by %lld after the warm-up", kinds[vital].name, growth);
        is_well &= !grew(readings, vital);
    }
    return is_well;
}
