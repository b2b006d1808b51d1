#include "files/hdf5_library.h"

#include <dlfcn.h>

struct hdf5 hdf5;

// Some of HDF5's names are macros for numbered ones.
#define SPELLING(name) #name
#define FIND(name) is_whole = is_whole && (*(void **)&hdf5.name = dlsym(library, SPELLING(name)));

exit_status hdf5_load(const char *path) {
    static bool is_loaded;
    if (!is_loaded) {
        void *library = dlopen(HDF5_LIBRARY, RTLD_NOW);
        bool is_whole = library;
        HDF5_FUNCTIONS(FIND) HDF5_VARIABLES(FIND);
        if (!is_whole) return REFUSE("%s needs HDF5, which does not load: %s", path, dlerror());
        hdf5.H5dont_atexit(); // Its clean-up crashes on a file that a full disk kept from closing.
        if (hdf5.H5open() < 0) return FAIL("%s needs HDF5, which does not start", path);
        is_loaded = true;
    }
    hdf5.H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); // Each thread has its own setting.
    return EXIT_OK;
}
