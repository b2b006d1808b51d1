// Each rank reads or writes its own part of a file.
//
// Nothing here is collective in MPI-IO: an open that fails on only some ranks may never return on the others, and Open
// MPI 4 reports success for collective writes that have failed.
#include "mpi/group.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct access {
    gstep_group *group;
    gstep_simulation *simulation;
    const char *name, *path;
    int64_t offset;
    bool is_write;
    gstep_layout whole;
    gstep_box owned;
};

static gstep_status fail_file(const struct access *a, gstep_status status, const char *reason) {
    return FAIL(status, "cannot %s %s: %s", a->is_write ? "write" : "read", a->path, reason);
}

static gstep_status check_result(const struct access *a, int result) {
    char reason[MPI_MAX_ERROR_STRING];
    if (result) MPI_Error_string(result, reason, &(int){});
    return result ? fail_file(a, GSTEP_ERROR_DEVICE, reason) : GSTEP_OK;
}

// Reserving the blocks finds a full disk. The file systems that cannot do so are left to their writes.
static gstep_status open_file(const struct access *a, bool creates, int *out) {
    int64_t end = (int64_t)gstep_type_size(a->whole.type);
    for (int axis = 0; axis < a->whole.rank; axis++) end *= a->whole.shape[axis];
    end += a->offset;
    int file = *out =
        open(a->path, O_CLOEXEC | (a->is_write ? O_WRONLY : O_RDONLY) | (creates ? O_CREAT : 0), DEFFILEMODE);
    if (file < 0) return fail_file(a, GSTEP_ERROR_ARGUMENT, strerror(errno));
    struct stat about;
    gstep_status status = GSTEP_OK;
    if (creates && end && fallocate(file, 0, 0, end) && errno != EOPNOTSUPP)
        status = fail_file(a, GSTEP_ERROR_DEVICE, strerror(errno));
    if (!a->is_write && (fstat(file, &about) || about.st_size < end))
        status = fail_file(a, GSTEP_ERROR_ARGUMENT, "it ends before the field does");
    if (status) close(file);
    return status;
}

static gstep_status prepare(struct access *a) {
    if (!a->path || a->offset < 0 || a->offset > INT64_MAX / 2)
        return FAIL(GSTEP_ERROR_ARGUMENT, "a field's file needs a path, and an offset of 0 or more");
    TRY(gstep_simulation_part(a->simulation, a->name, a->group->transport.rank, &a->whole, &a->owned));
    TRY(reserve_buffer(a->group, OUTWARD));
    int descriptor;
    if (a->group->transport.rank || !a->is_write) return GSTEP_OK;
    TRY(open_file(a, true, &descriptor));
    close(descriptor);
    return GSTEP_OK;
}

static gstep_status move_run(const struct access *a, MPI_File file, int64_t offset, char *data, int bytes) {
    MPI_Status outcome;
    int moved;
    TRY(check_result(a, a->is_write ? MPI_File_write_at(file, offset, data, bytes, MPI_BYTE, &outcome)
                                    : MPI_File_read_at(file, offset, data, bytes, MPI_BYTE, &outcome)));
    MPI_Get_count(&outcome, MPI_BYTE, &moved);
    return moved == bytes ? GSTEP_OK : fail_file(a, GSTEP_ERROR_DEVICE, "only some of the data got through");
}

// A run is as many of the chunk's cells as follow each other in the file.
static gstep_status move_runs(const struct access *a, MPI_File file, gstep_box chunk, char *data) {
    struct chunks runs = runs_of(&a->whole, chunk);
    for (int64_t i = 0; i < runs.count; i++) {
        gstep_box run = chunk_at(&runs, i);
        int bytes = chunk_bytes(&runs, run);
        TRY(move_run(a, file, a->offset + chunk_offset(&runs, run, whole_box(&a->whole)), data + i * bytes, bytes));
    }
    return GSTEP_OK;
}

static gstep_status move_part(const struct access *a, MPI_File file) {
    void *buffer = a->group->buffers[OUTWARD];
    struct chunks chunks = chunks_of(&a->whole, a->owned);
    for (int64_t i = 0; i < chunks.count; i++) {
        gstep_box chunk = chunk_at(&chunks, i);
        if (a->is_write) TRY(gstep_simulation_read(a->simulation, a->name, &chunk, buffer));
        TRY(move_runs(a, file, chunk, buffer));
        if (!a->is_write) TRY(gstep_simulation_write(a->simulation, a->name, &chunk, buffer));
    }
    return GSTEP_OK;
}

// MPI gets the descriptor's name, since it may read a colon in a path as a file system, or overflow on a long one.
static gstep_status move_own(const struct access *a) {
    int descriptor;
    TRY(open_file(a, false, &descriptor));
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
    MPI_File file;
    int mode = a->is_write ? MPI_MODE_WRONLY : MPI_MODE_RDONLY;
    gstep_status status = check_result(a, MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, &file));
    if (!status) {
        status = move_part(a, file);
        int closed = MPI_File_close(&file);
        if (!status) status = check_result(a, closed);
    }
    close(descriptor);
    return status;
}

static gstep_status move_field(struct access a) {
    gstep_group *group = a.group;
    REQUIRE(group);
    TRY(gstep_group_agree(group, prepare(&a)));
    return gstep_group_agree(group, move_own(&a));
}

gstep_status gstep_group_load(gstep_group *group, gstep_simulation *simulation, const char *name, const char *path,
                              int64_t offset) {
    return move_field((struct access){group, simulation, name, path, offset, false});
}

gstep_status gstep_group_save(gstep_group *group, gstep_simulation *simulation, const char *name, const char *path,
                              int64_t offset) {
    return move_field((struct access){group, simulation, name, path, offset, true});
}
