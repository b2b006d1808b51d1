// A result as a PNG file: a picture with a scale, or an image whose pixels are its values.
#include "files/format.h"
#include "pictures/figure.h"

#include <png.h>
#include <stdlib.h>

struct bitmap {
    size_t width, height, channels;
    int depth;
    const uint8_t *samples; // A byte or two each, with the channels of a pixel together.
    const struct colour *palette;
};

static void on_error(png_structp png, png_const_charp) {
    // All that can fail is the stream, or memory, and errno says which.
    png_longjmp(png, 1);
}

static void put_bitmap(png_structp png, png_infop info, const struct bitmap *bitmap) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGBA};
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)bitmap->width, (png_uint_32)bitmap->height, bitmap->depth,
                 bitmap->palette ? PNG_COLOR_TYPE_PALETTE : colour_types[bitmap->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (bitmap->palette) png_set_PLTE(png, info, (png_const_colorp)bitmap->palette, PALETTE_SIZE);
    png_write_info(png, info);
    png_set_packing(png);
    png_set_swap(png);
    size_t row_bytes = bitmap->width * bitmap->channels * (bitmap->depth == 16 ? 2 : 1);
    for (size_t row = 0; row < bitmap->height; row++) png_write_row(png, bitmap->samples + row * row_bytes);
    png_write_end(png, nullptr);
}

static exit_status try_bitmap(png_structp png, png_infop info, struct draft *draft, const struct bitmap *bitmap) {
    if (setjmp(png_jmpbuf(png))) return draft_fail(draft);
    png_init_io(png, draft->stream);
    put_bitmap(png, info, bitmap);
    return EXIT_OK;
}

static exit_status write_bitmap(struct draft *draft, const struct bitmap *bitmap) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, nullptr);
    png_infop info = png ? png_create_info_struct(png) : nullptr;
    exit_status status = info ? try_bitmap(png, info, draft, bitmap) : OUT_OF_MEMORY();
    png_destroy_write_struct(&png, &info);
    return status;
}

static bool has_image_shape(const struct target *target) {
    const struct result *result = target->results;
    return target->count == 1 && result_axes(result) == 2 && layout_count(&result->layout) &&
           (!result->is_list || result->layout.shape[0] <= 4);
}

// Three or four fields of bytes can only be an image.
static bool is_image(const struct target *target) {
    const struct result *result = target->results;
    return target->style->as_pixels || (has_image_shape(target) && result->is_list && result->layout.type == GSTEP_U8 &&
                                        result->layout.shape[0] >= 3);
}

static exit_status interleave(const struct target *target, const char *values, const struct bitmap *bitmap,
                              uint8_t *samples) {
    struct element element = element_of(target->results->layout.type);
    size_t pixels = bitmap->width * bitmap->height;
    for (size_t i = 0; i < pixels * bitmap->channels; i++) {
        long double value = element_read(element, values + (i % bitmap->channels * pixels + i / bitmap->channels) *
                                                               (size_t)element.size);
        if (!(value >= 0 && value <= UINT16_MAX) || value != (uint16_t)value)
            return FAIL("cannot write %s: with --pixels it holds whole numbers from 0 to 65535, but `%s` has %.9Lg",
                        target->draft.label, target->results->name, value);
        if (bitmap->depth == 16)
            ((uint16_t *)samples)[i] = (uint16_t)value;
        else
            samples[i] = (uint8_t)value;
    }
    return EXIT_OK;
}

static exit_status write_image(struct target *target) {
    const struct result *result = target->results;
    const int64_t *shape = result->layout.shape + result->is_list;
    struct bitmap bitmap = {(size_t)shape[1], (size_t)shape[0], result->is_list ? (size_t)result->layout.shape[0] : 1};
    bitmap.depth = gstep_type_size(result->layout.type) > 1                ? 16
                   : result->layout.type == GSTEP_BOOL && !result->is_list ? 1
                                                                           : 8;
    size_t count = layout_count(&result->layout);
    struct view view;
    TRY(result_view(result, 0, count, &view));
    uint8_t *samples = calloc(count, bitmap.depth == 16 ? 2 : 1);
    bitmap.samples = samples;
    exit_status status = samples ? interleave(target, view.values, &bitmap, samples) : OUT_OF_MEMORY();
    if (!status) status = write_bitmap(&target->draft, &bitmap);
    free(samples);
    free(view.copy);
    return status;
}

exit_status image_check(const struct target *target) {
    if (!is_image(target)) return figure_check(target);
    if (!has_image_shape(target))
        return REFUSE("with --pixels, %s takes one array of two axes, or a list of up to four", target->draft.label);
    if (element_of(target->results->layout.type).kind == 'f')
        return REFUSE("with --pixels, %s takes whole numbers, but `%s` holds floats; convert them, as in u8(round(%s))",
                      target->draft.label, target->results->name, target->results->name);
    return EXIT_OK;
}

exit_status image_write(struct target *target) {
    if (is_image(target)) return write_image(target);
    struct canvas canvas = {};
    exit_status status = figure_draw(target, &canvas);
    if (!status)
        status = write_bitmap(&target->draft, &(struct bitmap){(size_t)canvas.width, (size_t)canvas.height, 1, 8,
                                                               canvas.pixels, canvas.palette});
    canvas_free(&canvas);
    return status;
}
