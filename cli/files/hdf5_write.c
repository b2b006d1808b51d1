// Results as HDF5 datasets. Where a path inside the file is given, the file keeps whatever else it holds.
#include "files/hdf5_library.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *place_of(const struct result *result) { return result->part ? result->part : result->name; }

static bool adds_to_file(const struct target *target) {
    struct stat about;
    bool has_part = false;
    for (int i = 0; i < target->count; i++) has_part |= target->results[i].part != nullptr;
    return has_part && !stat(target->draft.path, &about) && about.st_size > 0;
}

// H5I_BADID if nothing is there.
static H5I_type_t kind_at(hid_t file, const char *place) {
    hid_t object = hdf5.H5Oopen(file, place, H5P_DEFAULT);
    if (object < 0) return H5I_BADID;
    H5I_type_t kind = hdf5.H5Iget_type(object);
    hdf5.H5Oclose(object);
    return kind;
}

// Only a dataset is replaced, and only groups may lie above it.
static exit_status check_place(const struct target *target, hid_t file, const char *place) {
    char start[PATH_MAX];
    for (size_t length = 1; length <= strlen(place); length++) {
        if (place[length] && place[length] != '/') continue;
        snprintf(start, sizeof start, "%.*s", (int)length, place);
        H5I_type_t kind = kind_at(file, start);
        if (kind != H5I_BADID && kind != (place[length] ? H5I_GROUP : H5I_DATASET))
            return REFUSE("cannot write %s:%s, since `%s` is %s there; choose another path", target->draft.label, place,
                          start, kind == H5I_GROUP ? "a group" : "no group");
    }
    return EXIT_OK;
}

static bool lies_within(const char *inner, const char *outer) {
    inner += strspn(inner, "/"), outer += strspn(outer, "/");
    return !strncmp(inner, outer, strlen(outer)) && (!inner[strlen(outer)] || inner[strlen(outer)] == '/');
}

exit_status hdf5_check(const struct target *target) {
    const char *label = target->draft.label;
    if (target->draft.is_direct) return REFUSE("cannot write %s: an HDF5 file must be an ordinary file", label);
    for (int i = 0; i < target->count; i++) {
        const char *place = place_of(&target->results[i]);
        if (!*place || has_ending(place, "/") || has_ending(place, "."))
            return REFUSE("%s:%s names no dataset; write a path such as %s:/results/u", label, place, label);
        for (int other = 0; other < target->count; other++)
            if (other != i && lies_within(place, place_of(&target->results[other])))
                return REFUSE("two results would go to %s:%s; give each its own path", label,
                              place_of(&target->results[other]));
    }
    TRY(hdf5_load(label));
    if (!adds_to_file(target)) return EXIT_OK;
    hid_t file = hdf5.H5Fopen(target->draft.path, HDF5_READ_ONLY, H5P_DEFAULT);
    if (file < 0)
        return REFUSE("cannot add to %s: it is not an HDF5 file, or is open for writing in another program", label);
    exit_status status = EXIT_OK;
    for (int i = 0; i < target->count && !status; i++)
        status = check_place(target, file, place_of(&target->results[i]));
    hdf5.H5Fclose(file);
    return status;
}

// Bools are stored as h5py stores them. The caller closes the type.
static hid_t make_type(gstep_type type) {
    const hid_t *const types[] = {[GSTEP_U8] = hdf5.H5T_NATIVE_UINT8_g,   [GSTEP_I32] = hdf5.H5T_NATIVE_INT32_g,
                                  [GSTEP_U32] = hdf5.H5T_NATIVE_UINT32_g, [GSTEP_I64] = hdf5.H5T_NATIVE_INT64_g,
                                  [GSTEP_F32] = hdf5.H5T_NATIVE_FLOAT_g,  [GSTEP_F64] = hdf5.H5T_NATIVE_DOUBLE_g};
    if (type != GSTEP_BOOL) return hdf5.H5Tcopy(*types[type]);
    hid_t truth = hdf5.H5Tenum_create(*hdf5.H5T_NATIVE_INT8_g);
    hdf5.H5Tenum_insert(truth, "FALSE", &(int8_t){});
    hdf5.H5Tenum_insert(truth, "TRUE", &(int8_t){1});
    return truth;
}

static bool put_dataset(hid_t file, const struct result *result, const void *values) {
    hsize_t shape[GSTEP_MAX_RANK];
    for (int axis = 0; axis < result->layout.rank; axis++) shape[axis] = (hsize_t)result->layout.shape[axis];
    hid_t type = make_type(result->layout.type), space = hdf5.H5Screate_simple(result->layout.rank, shape, nullptr);
    hid_t linking = hdf5.H5Pcreate(*hdf5.H5P_CLS_LINK_CREATE_ID_g),
          creation = hdf5.H5Pcreate(*hdf5.H5P_CLS_DATASET_CREATE_ID_g);
    hdf5.H5Pset_create_intermediate_group(linking, true);
    hdf5.H5Pset_obj_track_times(creation, false); // So that equal runs give equal files.
    if (kind_at(file, place_of(result)) == H5I_DATASET) hdf5.H5Ldelete(file, place_of(result), H5P_DEFAULT);
    hid_t set = hdf5.H5Dcreate2(file, place_of(result), type, space, linking, creation, H5P_DEFAULT);
    bool is_written = set >= 0 && hdf5.H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    if (set >= 0 && hdf5.H5Dclose(set) < 0) is_written = false;
    hdf5.H5Pclose(creation);
    hdf5.H5Pclose(linking);
    hdf5.H5Sclose(space);
    hdf5.H5Tclose(type);
    return is_written;
}

static exit_status copy_existing(struct draft *draft) {
    FILE *file = fopen(draft->path, "rbe");
    if (!file) return draft_fail(draft);
    char piece[1 << 16];
    exit_status status = EXIT_OK;
    while (!status && !feof(file) && !ferror(file))
        status = draft_put(draft, piece, fread(piece, 1, sizeof piece, file));
    if (!status && (ferror(file) || fflush(draft->stream))) status = draft_fail(draft);
    fclose(file);
    return status;
}

// HDF5 does not pass on the system's error, so one more block is tried, to find whether the disk is the cause.
static exit_status fail_writing(struct draft *draft) {
    static const char block[1 << 12];
    if (fseeko(draft->stream, 0, SEEK_END) || !fwrite(block, sizeof block, 1, draft->stream) || fflush(draft->stream))
        return draft_fail(draft);
    return FAIL("cannot write %s: HDF5 failed; check that there is room for it", draft->label);
}

exit_status hdf5_write(struct target *target) {
    struct draft *draft = &target->draft;
    TRY(hdf5_load(draft->label));
    bool adds = adds_to_file(target);
    if (adds) TRY(copy_existing(draft));
    hid_t file = adds ? hdf5.H5Fopen(draft_file(draft), HDF5_READ_WRITE, H5P_DEFAULT)
                      : hdf5.H5Fcreate(draft_file(draft), HDF5_TRUNCATE, H5P_DEFAULT, H5P_DEFAULT);
    if (file < 0) return fail_writing(draft);
    exit_status status = EXIT_OK;
    for (const struct result *result = target->results; result < target->results + target->count && !status; result++) {
        struct view view = {};
        status = result_view(result, 0, layout_count(&result->layout), &view);
        if (!status && !put_dataset(file, result, view.values)) status = fail_writing(draft);
        free(view.copy);
    }
    return hdf5.H5Fclose(file) < 0 && !status ? fail_writing(draft) : status;
}
