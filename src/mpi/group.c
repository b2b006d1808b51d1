// Groups, and the simulations that they make.
#include "mpi/group.h"

#include <stdlib.h>

gstep_status check_thread(void) {
    int has_begun, is_over, level, is_main;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&is_over);
    if (!has_begun || is_over)
        return FAIL(GSTEP_ERROR_ARGUMENT, "MPI is not running; call this between MPI_Init_thread() and MPI_Finalize()");
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    if (is_main || level >= MPI_THREAD_SERIALIZED) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT,
                "only the main thread may use MPI; ask MPI_Init_thread() for MPI_THREAD_MULTIPLE");
}

static gstep_status check_communicator(MPI_Comm communicator) {
    int joins_two = 0;
    if (communicator != MPI_COMM_NULL) MPI_Comm_test_inter(communicator, &joins_two);
    if (communicator != MPI_COMM_NULL && !joins_two) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "a group needs an intracommunicator, such as MPI_COMM_WORLD");
}

gstep_status gstep_group_create(MPI_Comm communicator, const char *device, gstep_group **out) {
    REQUIRE(out);
    *out = nullptr;
    TRY(check_thread());
    TRY(check_communicator(communicator));
    gstep_group made = {};
    TRY(transport_create(communicator, nullptr, &made.transport));
    gstep_group *group = malloc(sizeof *group);
    gstep_status status = gstep_ranks_agree(&made.transport, group ? GSTEP_OK : OUT_OF_MEMORY());
    if (!status) status = gstep_ranks_open_device(&made.transport, device, &made.device);
    if (status || !group) {
        made.transport.release(made.transport.context);
        free(group);
        return status;
    }
    made.own = transport_communicator(&made.transport);
    MPI_Comm_dup(made.own, &made.messages);
    *group = made;
    *out = group;
    return GSTEP_OK;
}

gstep_device *gstep_group_device(const gstep_group *group) { return group ? group->device : nullptr; }

gstep_status gstep_group_agree(gstep_group *group, gstep_status status) {
    REQUIRE(group);
    TRY(check_thread());
    return gstep_ranks_agree(&group->transport, status);
}

void gstep_group_release(gstep_group *group) {
    if (!group) return;
    int is_over;
    MPI_Finalized(&is_over);
    if (!is_over) MPI_Comm_free(&group->messages);
    group->transport.release(group->transport.context);
    for (int direction = 0; direction < DIRECTIONS; direction++) gstep_host_free(group->buffers[direction]);
    gstep_device_release(group->device);
    free(group);
}

gstep_status reserve_buffer(gstep_group *group, int direction) {
    return group->buffers[direction] ? GSTEP_OK
                                     : gstep_host_allocate(group->device, CHUNK_BYTES, &group->buffers[direction]);
}

gstep_status gstep_group_simulate(gstep_group *group, gstep_program *program, const gstep_binding *tables,
                                  int table_count, const gstep_options *options, const gstep_division *division,
                                  gstep_simulation **out) {
    if (out) *out = nullptr;
    REQUIRE(group);
    TRY(check_thread());
    gstep_transport transport;
    TRY(transport_create(group->own, group->device, &transport));
    return gstep_ranks_create_simulation(&transport, program, group->device, tables, table_count, options, division,
                                         out);
}
