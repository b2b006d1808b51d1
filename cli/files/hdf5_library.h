// HDF5, loaded when a file first needs it. Linking it, and the network libraries behind it, slows every start.
#pragma once
#include "files/format.h"

#include <hdf5.h>

// clang-format off
#define HDF5_FUNCTIONS(X)                                                                                              \
    X(H5open) X(H5dont_atexit) X(H5Eset_auto2) X(H5Fopen) X(H5Fcreate) X(H5Fclose) X(H5Lvisit) X(H5Ldelete)            \
    X(H5Oopen) X(H5Oclose) X(H5Iget_type) X(H5Dopen2) X(H5Dcreate2) X(H5Dget_type) X(H5Dget_space) X(H5Dread)          \
    X(H5Dwrite) X(H5Dclose) X(H5Screate_simple) X(H5Sget_simple_extent_type) X(H5Sget_simple_extent_dims)              \
    X(H5Sclose) X(H5Tget_class) X(H5Tget_size) X(H5Tget_sign) X(H5Tget_nmembers) X(H5Tget_member_index)                \
    X(H5Tget_native_type) X(H5Tcopy) X(H5Tenum_create) X(H5Tenum_insert) X(H5Tclose) X(H5Pcreate)                      \
    X(H5Pset_create_intermediate_group) X(H5Pset_obj_track_times) X(H5Pclose)
#define HDF5_VARIABLES(X)                                                                                              \
    X(H5T_NATIVE_INT8_g) X(H5T_NATIVE_UINT8_g) X(H5T_NATIVE_INT32_g) X(H5T_NATIVE_UINT32_g) X(H5T_NATIVE_INT64_g)      \
    X(H5T_NATIVE_FLOAT_g) X(H5T_NATIVE_DOUBLE_g) X(H5P_CLS_LINK_CREATE_ID_g) X(H5P_CLS_DATASET_CREATE_ID_g)
// clang-format on

#define HDF5_MEMBER(name) typeof(name) *name;
extern struct hdf5 {
    HDF5_FUNCTIONS(HDF5_MEMBER) HDF5_VARIABLES(HDF5_MEMBER)
} hdf5;

// HDF5's own names for these call the library.
constexpr int HDF5_READ_ONLY = 0;
constexpr int HDF5_READ_WRITE = 1;
constexpr int HDF5_TRUNCATE = 2;

exit_status hdf5_load(const char *path); // Of the file that needs it.
