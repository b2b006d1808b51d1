#include "files/format.h"

#include "pictures/figure.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

const struct format npy_format = {{".npy"}, .open = npy_open, .write = npy_write};

#define TABLE_FORMAT                                                                                                   \
    .usual_kinds = 1 << GSTEP_RECORD, .holds_several = true, .open = table_open, .check = table_check,                 \
    .write = table_write
const struct format csv_format = {{".csv"}, TABLE_FORMAT};
const struct format tsv_format = {{".tsv", ".tab"}, TABLE_FORMAT};
const struct format text_format = {{".txt", ".dat"}, TABLE_FORMAT};

#define VTK_FORMAT .usual_kinds = 1 << GSTEP_FIELD | 1 << GSTEP_SCALAR, .holds_several = true

const struct format pvd_format = {{".pvd"},       VTK_FORMAT,           .check = pvd_check,
                                  .add = pvd_add, .settle = pvd_settle, .abandon = pvd_abandon};

// clang-format off
const struct format vti_format = {{".vti"}, VTK_FORMAT, .check = vti_check, .write = vti_write,
#ifdef HAVE_EXPAT
    .open = vti_open};
#else
    .lacks = "Expat"};
#endif

const struct format npz_format = {{".npz"}, .usual_kinds = RESULT_KINDS, .holds_several = true,
#ifdef HAVE_MINIZIP
    .open = npz_open, .check = npz_check, .write = npz_write};
#else
    .lacks = "minizip"};
#endif

const struct format hdf5_format = {{".h5", ".hdf5", ".hdf", ".he5"}, .usual_kinds = RESULT_KINDS, .holds_several = true,
#ifdef HAVE_HDF5
    .open = hdf5_open, .check = hdf5_check, .write = hdf5_write};
#else
    .lacks = "HDF5"};
#endif

const struct format png_format = {{".png"}, .holds_several = true, .is_drawn = true,
#ifdef HAVE_PNG
    .open = image_open, .check = image_check, .write = image_write};
#else
    .lacks = "libpng"};
#endif

const struct format gif_format = {{".gif"}, .holds_several = true, .is_drawn = true,
#ifdef HAVE_CGIF
    .check = figure_check, .add = gif_add, .settle = gif_settle, .abandon = gif_abandon};
#else
    .lacks = "cgif"};
#endif
// clang-format on

static const struct format *const formats[] = {&npy_format,  &npz_format, &csv_format, &tsv_format, &text_format,
                                               &hdf5_format, &png_format, &gif_format, &vti_format, &pvd_format};

bool has_ending(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) && !strcasecmp(path + strlen(path) - strlen(ending), ending);
}

const struct format *find_format(const char *path) {
    for (int i = 0; i < COUNT_OF(formats); i++)
        for (const char *const *ending = formats[i]->endings; *ending; ending++)
            if (has_ending(path, *ending)) return formats[i];
    return nullptr;
}

exit_status parse_destination(const char *text, char path[PATH_MAX], const char **part, const struct format **format) {
    if (strlen(text) >= PATH_MAX) return REFUSE("the path %.60s... is too long", text);
    if ((*part = split_part(text, path)) && find_format(path) != &hdf5_format)
        return REFUSE("cannot write %s: only an HDF5 file takes a path after its name", text);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *ending = strrchr(name, '.');
    if (!*name) return REFUSE("`%s` names no file; give one, such as u.npy", path);
    if ((*format = ending ? find_format(path) : &npy_format)) return EXIT_OK;
    struct guess guess = {.typed = ending};
    for (int i = 0; i < COUNT_OF(formats); i++) guess_offer(&guess, *formats[i]->endings);
    return REFUSE("cannot write %s: no format ends in `%s`; %s", path, ending, guess_advice(&guess, "choose from"));
}

exit_status format_refuse_lacking(const struct format *format, const char *path) {
    return REFUSE("this gridstep was built without %s, which %s needs; install that and build again, or use .npy",
                  format->lacks, path);
}

const char *split_part(const char *text, char path[PATH_MAX]) {
    if (access(text, F_OK))
        for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
            snprintf(path, PATH_MAX, "%.*s", (int)(colon - text), text);
            if (find_format(path)) return colon + 1;
        }
    snprintf(path, PATH_MAX, "%s", text);
    return nullptr;
}
