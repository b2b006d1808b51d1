// The ranks of one machine share its GPUs and its cores.
#include "ranks/spread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

gstep_status find_neighbours(const gstep_transport *transport, struct neighbours *out) {
    struct seat {
        uint64_t node, cpus;
    } own = {(uint64_t)transport->node, os_cpu_identity()}, *all = calloc((size_t)transport->count, sizeof own);
    gstep_status status = gstep_ranks_agree(transport, all ? GSTEP_OK : OUT_OF_MEMORY());
    if (!status) transport->gather(transport->context, &own, sizeof own, all);
    *out = (struct neighbours){};
    for (int rank = 0; all && rank < transport->count; rank++) {
        out->earlier_on_node += all[rank].node == own.node && rank < transport->rank;
        out->sharing_cpus += all[rank].node == own.node && all[rank].cpus == own.cpus;
    }
    free(all);
    return status;
}

static gstep_status open_numbered(const struct backend *backend, int index, gstep_device **out) {
    char id[32];
    snprintf(id, sizeof id, "%s:%d", backend->name, index);
    return gstep_device_open(id, out);
}

// OpenCL lists other hardware after the first GPU's kind, such as the CPU.
static gstep_status open_alike(int turn, int count, gstep_device **out) {
    gstep_device *first;
    TRY(open_numbered(&opencl_backend, 0, &first));
    for (; count > 1; count--)
        if (!open_numbered(&opencl_backend, turn % count, out) && !strcmp((*out)->info.name, first->info.name))
            return GSTEP_OK;
    *out = first;
    return GSTEP_OK;
}

static gstep_status open_in_turn(const char *id, int turn, gstep_device **out) {
    int count = 0;
    bool takes_cuda = !id || !strcmp(id, "auto") || !strcmp(id, cuda_backend.name);
    if (takes_cuda && !cuda_backend.count(&count) && count > 1) return open_numbered(&cuda_backend, turn % count, out);
    if (id && !strcmp(id, opencl_backend.name) && !opencl_backend.count(&count)) return open_alike(turn, count, out);
    return gstep_device_open(id, out);
}

gstep_status gstep_ranks_open_device(const gstep_transport *transport, const char *id, gstep_device **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(transport);
    struct neighbours neighbours;
    TRY(find_neighbours(transport, &neighbours));
    gstep_status status = gstep_ranks_agree(transport, open_in_turn(id, neighbours.earlier_on_node, out));
    if (status) *out = nullptr; // A device that gridstep opened needs no release.
    return status;
}
