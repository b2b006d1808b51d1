// An array of a VTK image: what the file's XML says of it.
#include "files/vti.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    struct source *source;
    XML_Parser parser;
    struct guess guess;
    const char *complaint; // Why the file cannot be used, or null.

    int64_t points[GSTEP_MAX_AXES]; // Slowest axis first.
    int pieces, candidates;
    bool is_image, is_among_points, is_among_cells;

    // The array of the wanted name, or else the first.
    struct vti_array array;
    bool is_named, is_appended, is_of_cells;
    int64_t appended_start;
};

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (!strcmp(*attributes, name)) return attributes[1];
    return "";
}

static int64_t end_of_tag(const struct reader *r) {
    return XML_GetCurrentByteIndex(r->parser) + XML_GetCurrentByteCount(r->parser);
}

static void start_file(struct reader *r, const char **attributes) {
    const char *compressor = attribute(attributes, "compressor");
    r->is_image = !strcmp(attribute(attributes, "type"), "ImageData");
    r->source->is_big_endian = !strcmp(attribute(attributes, "byte_order"), "BigEndian");
    r->array.count_bytes = strcmp(attribute(attributes, "header_type"), "UInt64") ? 4 : 8;
    r->array.is_compressed = *compressor;
    if (*compressor && strcmp(compressor, "vtkZLibDataCompressor") != 0)
        r->complaint = "is compressed with something other than ZLib";
}

static void start_piece(struct reader *r, const char **attributes) {
    char *next = (char *)attribute(attributes, "Extent");
    for (int axis = GSTEP_MAX_AXES - 1; axis >= 0; axis--) {
        long long first = strtoll(next, &next, 10), last = strtoll(next, &next, 10);
        if (first < INT32_MIN || last > INT32_MAX || last < first)
            r->complaint = "has an extent that is empty or damaged";
        else
            r->points[axis] = last - first + 1;
    }
    if (r->pieces++) r->complaint = "is in several pieces";
}

// A size of 0 if the type is not one of numbers.
static struct element element_named(const char *type) {
    static const struct {
        const char *name;
        struct element element;
    } types[] = {{"Int8", {'i', 1}},    {"Int16", {'i', 2}},  {"Int32", {'i', 4}},  {"Int64", {'i', 8}},
                 {"UInt8", {'u', 1}},   {"UInt16", {'u', 2}}, {"UInt32", {'u', 4}}, {"UInt64", {'u', 8}},
                 {"Float32", {'f', 4}}, {"Float64", {'f', 8}}};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (!strcmp(type, types[i].name)) return types[i].element;
    return (struct element){};
}

static void start_array(struct reader *r, const char **attributes) {
    const char *name = attribute(attributes, "Name"), *format = attribute(attributes, "format");
    const char *components = attribute(attributes, "NumberOfComponents");
    guess_offer(&r->guess, name);
    bool is_named = !strcmp(name, r->guess.typed);
    if (r->is_named && is_named) r->complaint = "has two arrays of that name";
    if (r->candidates++ && !is_named) return;
    r->is_named = is_named, r->is_of_cells = r->is_among_cells, r->is_appended = !strcmp(format, "appended");
    r->source->element = element_named(attribute(attributes, "type"));
    r->array.components = *components ? strtoll(components, nullptr, 10) : 1;
    r->array.encoding = strcmp(format, "ascii") ? VTI_BASE64 : VTI_ASCII;
    r->array.start = r->is_appended ? strtoll(attribute(attributes, "offset"), nullptr, 10) : end_of_tag(r);
}

static void on_start(void *context, const char *tag, const char **attributes) {
    struct reader *r = context;
    if (!strcmp(tag, "VTKFile")) start_file(r, attributes);
    if (!strcmp(tag, "Piece")) start_piece(r, attributes);
    r->is_among_points |= !strcmp(tag, "PointData");
    r->is_among_cells |= !strcmp(tag, "CellData");
    if (!strcmp(tag, "DataArray") && (r->is_among_points || r->is_among_cells)) start_array(r, attributes);
    if (strcmp(tag, "AppendedData") != 0) return;
    // What follows need not be XML.
    if (r->is_appended && !strcmp(attribute(attributes, "encoding"), "raw")) r->array.encoding = VTI_RAW;
    r->appended_start = end_of_tag(r);
    XML_StopParser(r->parser, XML_FALSE);
}

static void on_end(void *context, const char *tag) {
    struct reader *r = context;
    if (!strcmp(tag, "PointData") || !strcmp(tag, "CellData")) r->is_among_points = r->is_among_cells = false;
}

static exit_status parse_xml(struct reader *r) {
    const struct source *source = r->source;
    XML_SetUserData(r->parser, r);
    XML_SetElementHandler(r->parser, on_start, on_end);
    char piece[1 << 16];
    for (size_t length = 1; length && !r->appended_start;) {
        length = fread(piece, 1, sizeof piece, source->file);
        if (ferror(source->file)) return source_refuse_reading(source);
        if (!XML_Parse(r->parser, piece, (int)length, !length) && !r->appended_start)
            return REFUSE("%s:%lu: %s; save it again as VTK image data", source->path,
                          XML_GetCurrentLineNumber(r->parser), XML_ErrorString(XML_GetErrorCode(r->parser)));
    }
    if (!r->is_image || !r->pieces) r->complaint = "does not hold image data";
    return r->complaint
               ? REFUSE("%s %s; save it again as one image, with ZLib or no compression", source->label, r->complaint)
               : EXIT_OK;
}

// VTK gives every image three axes. Those of one point go, from the slowest on, while there are too many.
static void set_shape(const struct reader *r, const struct wish *wish) {
    struct source *source = r->source;
    bool is_list = r->array.components != 1 || wish->items;
    int spare = GSTEP_MAX_AXES - (wish->rank == ANY_RANK ? 1 : wish->rank - (wish->items > 0));
    if (is_list) source->shape[source->rank++] = r->array.components;
    for (int axis = 0; axis < GSTEP_MAX_AXES; axis++) {
        int64_t size = r->points[axis] - (r->is_of_cells && r->points[axis] > 1);
        if (size == 1 && spare > 0)
            spare--;
        else
            source->shape[source->rank++] = size;
    }
}

// Appended data starts after an underscore.
static exit_status seek_data(const struct reader *r) {
    FILE *file = r->source->file;
    bool is_found = r->array.start >= 0 && r->array.start < source_file_bytes(r->source) &&
                    (!r->is_appended || r->appended_start) &&
                    !fseeko(file, r->is_appended ? r->appended_start : r->array.start, SEEK_SET);
    if (is_found && r->is_appended) {
        char first = '\0';
        is_found = fscanf(file, " %c", &first) == 1 && first == '_' && !fseeko(file, r->array.start, SEEK_CUR);
    }
    return is_found ? EXIT_OK : source_refuse_reading(r->source);
}

exit_status vti_open(struct source *source, const struct wish *wish) {
    if (source_file_bytes(source) < 0)
        return REFUSE("cannot read %s: a VTK file must be an ordinary file", source->path);
    struct reader r = {source, XML_ParserCreate(nullptr), {.typed = source->part ? source->part : wish->name}};
    exit_status status = r.parser ? parse_xml(&r) : OUT_OF_MEMORY();
    XML_ParserFree(r.parser);
    TRY(status);
    if (!r.is_named && (source->part || r.candidates != 1)) return source_refuse_part(source, "array", &r.guess);
    if (!source->element.size || r.array.components < 1) return REFUSE("%s is not an array of numbers", source->label);
    set_shape(&r, wish);
    TRY(seek_data(&r));
    return vti_read_data(source, &r.array);
}
