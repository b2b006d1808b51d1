// A dataset in an HDF5 file.
#include "files/hdf5_library.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct dataset {
    hid_t file, set, memory_type;
};

static void close_dataset(struct source *source) {
    struct dataset *dataset = source->handle;
    if (dataset->memory_type > 0) hdf5.H5Tclose(dataset->memory_type);
    if (dataset->set > 0) hdf5.H5Dclose(dataset->set);
    if (dataset->file > 0) hdf5.H5Fclose(dataset->file);
    free(dataset);
}

struct listing {
    struct guess guess;
    char last[PATH_MAX];
    int count;
};

static herr_t list_dataset(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    struct listing *listing = context;
    hid_t set = link->type == H5L_TYPE_HARD ? hdf5.H5Dopen2(group, name, H5P_DEFAULT) : -1;
    if (set < 0) return 0;
    hdf5.H5Dclose(set);
    snprintf(listing->last, sizeof listing->last, "/%s", name);
    guess_offer(&listing->guess, listing->last);
    listing->count++;
    return 0;
}

// With no path it is the one named like the symbol, or else the only one.
static exit_status find_dataset(const struct source *source, const struct wish *wish, struct dataset *dataset) {
    const char *name = source->part ? source->part : wish->name;
    if ((dataset->set = hdf5.H5Dopen2(dataset->file, name, H5P_DEFAULT)) >= 0) return EXIT_OK;
    struct listing listing = {.guess.typed = name};
    hdf5.H5Lvisit(dataset->file, H5_INDEX_NAME, H5_ITER_INC, list_dataset, &listing);
    if (!source->part && listing.count == 1 &&
        (dataset->set = hdf5.H5Dopen2(dataset->file, listing.last, H5P_DEFAULT)) >= 0)
        return EXIT_OK;
    return source_refuse_part(source, "dataset", &listing.guess);
}

// h5py stores bools as an enumeration of FALSE and TRUE.
static exit_status find_element(struct source *source, struct dataset *dataset) {
    hid_t type = hdf5.H5Dget_type(dataset->set);
    H5T_class_t class = hdf5.H5Tget_class(type);
    size_t size = hdf5.H5Tget_size(type);
    bool is_bool = class == H5T_ENUM && size == 1 && hdf5.H5Tget_nmembers(type) == 2 &&
                   hdf5.H5Tget_member_index(type, "TRUE") >= 0;
    if (class == H5T_FLOAT && size <= 8)
        dataset->memory_type = hdf5.H5Tcopy(size <= 4 ? *hdf5.H5T_NATIVE_FLOAT_g : *hdf5.H5T_NATIVE_DOUBLE_g);
    if ((class == H5T_INTEGER || class == H5T_ENUM) && size <= 8)
        dataset->memory_type = hdf5.H5Tget_native_type(type, H5T_DIR_ASCEND);
    source->element.kind = class == H5T_FLOAT                       ? 'f'
                           : is_bool                                ? 'b'
                           : hdf5.H5Tget_sign(type) == H5T_SGN_NONE ? 'u'
                                                                    : 'i';
    hdf5.H5Tclose(type);
    if (dataset->memory_type <= 0)
        return REFUSE("%s does not hold bools, integers or floats of up to 64 bits; convert it", source->label);
    source->element.size = (int)hdf5.H5Tget_size(dataset->memory_type);
    return EXIT_OK;
}

static exit_status find_shape(struct source *source, const struct dataset *dataset) {
    hid_t space = hdf5.H5Dget_space(dataset->set);
    hsize_t shape[H5S_MAX_RANK];
    source->rank =
        hdf5.H5Sget_simple_extent_type(space) == H5S_NULL ? -1 : hdf5.H5Sget_simple_extent_dims(space, shape, nullptr);
    hdf5.H5Sclose(space);
    if (source->rank < 0) return REFUSE("%s holds no data", source->label);
    if (source->rank > GSTEP_MAX_RANK)
        return REFUSE("%s has %d axes, and the most is %d; reshape it", source->label, source->rank, GSTEP_MAX_RANK);
    for (int axis = 0; axis < source->rank; axis++) source->shape[axis] = (int64_t)shape[axis];
    size_t bytes;
    TRY(source_count(source, &bytes));
    // A dataset need not be stored to exist, so the length of the file bounds nothing.
    if (bytes / (size_t)sysconf(_SC_PAGESIZE) > (size_t)sysconf(_SC_PHYS_PAGES))
        return REFUSE("%s claims %.3g GB, which is more than this machine's memory", source->label,
                      1e-9 * (double)bytes);
    return EXIT_OK;
}

static exit_status read_dataset(struct source *source, void *to) {
    const struct dataset *dataset = source->handle;
    if (hdf5.H5Dread(dataset->set, dataset->memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to) >= 0) return EXIT_OK;
    return REFUSE("cannot read %s: it is damaged, or needs a filter that HDF5 lacks here; compress it with gzip",
                  source->label);
}

exit_status hdf5_open(struct source *source, const struct wish *wish) {
    TRY(hdf5_load(source->path));
    struct dataset *dataset = source->handle = calloc(1, sizeof *dataset);
    if (!dataset) return OUT_OF_MEMORY();
    source->release = close_dataset;
    source->read_all = read_dataset;
    if ((dataset->file = hdf5.H5Fopen(source->path, HDF5_READ_ONLY, H5P_DEFAULT)) < 0)
        return REFUSE("cannot read %s: it is truncated, not an HDF5 file, or open for writing in another program",
                      source->path);
    TRY(find_dataset(source, wish, dataset));
    TRY(find_element(source, dataset));
    return find_shape(source, dataset);
}
