// A PNG file's samples, as they are stored: no gamma is applied, and row 0 is the top.
#include "files/format.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

struct image {
    png_structp png;
    png_infop info;
    char error[128];
    uint8_t *pixels;
    size_t width, height, channels, sample_bytes;
};

static void on_error(png_structp png, png_const_charp message) {
    struct image *image = png_get_error_ptr(png);
    snprintf(image->error, sizeof image->error, "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp, png_const_charp) {}

// Palettes become colours. One bit stays 0 or 1, and two or four are scaled to eight, as Pillow has them.
static int ask_for_samples(const struct image *image) {
    int colour = png_get_color_type(image->png, image->info), depth = png_get_bit_depth(image->png, image->info);
    if (colour == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(image->png);
    if (colour == PNG_COLOR_TYPE_GRAY && depth == 1) png_set_packing(image->png);
    if (colour == PNG_COLOR_TYPE_GRAY && (depth == 2 || depth == 4)) png_set_expand_gray_1_2_4_to_8(image->png);
    png_set_swap(image->png);
    int passes = png_set_interlace_handling(image->png);
    png_read_update_info(image->png, image->info);
    return passes;
}

static exit_status read_pixels(const struct source *source, struct image *image) {
    png_init_io(image->png, source->file);
    png_set_user_limits(image->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(image->png, image->info);
    image->width = png_get_image_width(image->png, image->info);
    image->height = png_get_image_height(image->png, image->info);
    int64_t file_bytes = source_file_bytes(source);
    if (file_bytes < 0) return REFUSE("cannot read %s: a PNG file must be an ordinary file", source->path);
    if (png_get_rowbytes(image->png, image->info) > (size_t)file_bytes * MOST_DEFLATE_RATIO / image->height)
        return REFUSE("%s is truncated: it is too short for its %zux%zu pixels; save or copy it again", source->path,
                      image->height, image->width);
    int passes = ask_for_samples(image);
    image->channels = png_get_channels(image->png, image->info);
    image->sample_bytes = png_get_bit_depth(image->png, image->info) / 8;
    size_t row_bytes = png_get_rowbytes(image->png, image->info);
    if (!(image->pixels = calloc(image->height, row_bytes))) return OUT_OF_MEMORY();
    for (int pass = 0; pass < passes; pass++)
        for (size_t row = 0; row < image->height; row++)
            png_read_row(image->png, image->pixels + row * row_bytes, nullptr);
    png_read_end(image->png, nullptr);
    return EXIT_OK;
}

static exit_status decode(const struct source *source, struct image *image) {
    image->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, image, on_error, on_warning);
    if (!image->png || !(image->info = png_create_info_struct(image->png))) return OUT_OF_MEMORY();
    if (setjmp(png_jmpbuf(image->png)))
        return feof(source->file) || ferror(source->file) ? source_refuse_reading(source)
                                                          : REFUSE("cannot read %s: %s", source->path, image->error);
    return read_pixels(source, image);
}

static unsigned sample_at(const struct image *image, size_t pixel, size_t channel) {
    size_t at = pixel * image->channels + channel;
    return image->sample_bytes == 1 ? image->pixels[at] : ((const uint16_t *)image->pixels)[at];
}

static unsigned white(const struct image *image) { return image->sample_bytes == 1 ? UINT8_MAX : UINT16_MAX; }
static bool has_alpha(const struct image *image) { return image->channels % 2 == 0; }

static bool is_grey(const struct image *image) {
    for (size_t i = 0; image->channels >= 3 && i < image->width * image->height; i++)
        if (sample_at(image, i, 0) != sample_at(image, i, 1) || sample_at(image, i, 0) != sample_at(image, i, 2))
            return false;
    return true;
}

static bool is_opaque(const struct image *image) {
    for (size_t i = 0; has_alpha(image) && i < image->width * image->height; i++)
        if (sample_at(image, i, image->channels - 1) != white(image)) return false;
    return true;
}

// The planes to take, as letters of "rgba". None that tells anything is left out unless the user says so.
static exit_status choose_planes(const struct source *source, const struct wish *wish, const struct image *image,
                                 const char **planes) {
    static const char *const names[][2] = {{"red", "r"},   {"green", "g"}, {"blue", "b"},
                                           {"alpha", "a"}, {"rgb", "rgb"}, {"rgba", "rgba"}};
    struct guess guess = {.typed = source->part};
    for (int i = 0; source->part && i < COUNT_OF(names); i++) {
        if (!strcmp(source->part, names[i][0])) return *planes = names[i][1], EXIT_OK;
        guess_offer(&guess, names[i][0]);
    }
    if (source->part)
        return REFUSE("a PNG file has no part `%s`; %s", source->part, guess_advice(&guess, "choose from"));
    bool grey = is_grey(image), opaque = is_opaque(image);
    *planes = wish->items == 4 || !opaque ? "rgba" : wish->items == 3 || !grey ? "rgb" : "r";
    if (wish->items == 2 && grey) *planes = "ra";
    if (wish->rank == 2 && strlen(*planes) > 1)
        return REFUSE("%s has %s, but `%s` is one plane; choose one, as in %s:red, or declare %s[%zu]", source->path,
                      grey ? "transparency" : "colours", wish->name, source->path, wish->name, strlen(*planes));
    if (wish->items == 3 && !opaque)
        return REFUSE("%s has transparency; write %s:rgb to drop it, or declare %s[4]", source->path, source->path,
                      wish->name);
    return EXIT_OK;
}

static exit_status take_planes(struct source *source, const struct wish *wish, const struct image *image) {
    const char *planes = "";
    TRY(choose_planes(source, wish, image, &planes));
    size_t pixels = image->width * image->height, count = strlen(planes);
    if (count > 1) source->shape[source->rank++] = (int64_t)count;
    source->shape[source->rank++] = (int64_t)image->height;
    source->shape[source->rank++] = (int64_t)image->width;
    source->element = (struct element){'u', (int)image->sample_bytes};
    source->count = count * pixels;
    if (!(source->values = calloc(source->count + 1, image->sample_bytes))) return OUT_OF_MEMORY();
    for (size_t plane = 0, at = 0; plane < count; plane++) {
        bool is_alpha = planes[plane] == 'a';
        size_t channel = is_alpha              ? image->channels - 1
                         : image->channels < 3 ? 0
                                               : strcspn("rgb", (char[]){planes[plane], 0});
        for (size_t i = 0; i < pixels; i++, at += image->sample_bytes) {
            unsigned sample = is_alpha && !has_alpha(image) ? white(image) : sample_at(image, i, channel);
            if (wish->type == GSTEP_BOOL && sample == white(image)) sample = true; // A mask is black and white.
            source->values[at] = (char)sample;
            if (image->sample_bytes == 2) source->values[at + 1] = (char)(sample >> 8);
        }
    }
    return EXIT_OK;
}

exit_status image_open(struct source *source, const struct wish *wish) {
    struct image image = {};
    exit_status status = decode(source, &image);
    if (!status) status = take_planes(source, wish, &image);
    png_destroy_read_struct(&image.png, &image.info, nullptr);
    free(image.pixels);
    return status;
}
