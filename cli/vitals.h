// What this process holds, for finding leaks.
#pragma once
#include "cli.h"

enum vital { MEMORY_BYTES, DESCRIPTORS, THREADS, MAPPINGS, OBJECTS, ARRAY_BYTES, DEVICE_BYTES, VITALS };

struct vitals {
    int64_t of[VITALS];
};

struct vitals vitals_read(gstep_device *const *devices, int count);
// Prints each vital, from readings at the start, the middle and the end of a run. False if any grew.
bool vitals_report(const struct vitals readings[3], bool json);
