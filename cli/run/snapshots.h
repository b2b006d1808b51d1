// Snapshots are copied to the host, and then written by another thread while the device goes on.
#pragma once
#include "run/outputs.h"

#include <pthread.h>

struct snapshots {
    struct outputs *outputs;
    pthread_t writer;
    bool is_writing;
    _Atomic exit_status status; // Of the writer so far.
};

// Waits for the previous one first, so that only one copy is ever held.
exit_status snapshots_take(struct snapshots *snapshots, const struct state *state);
// Waits, and brings each series that has not failed up to date on the disk.
exit_status snapshots_settle(struct snapshots *snapshots, bool is_complete);
