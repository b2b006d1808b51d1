// Text on a canvas, by FreeType.
#include "pictures/canvas.h"

#ifdef HAVE_FREETYPE
#include <ft2build.h>
#include FT_FREETYPE_H
#include <stdlib.h>

struct lettering {
    FT_Library library;
    FT_Face face;
};

exit_status lettering_open(struct lettering **lettering) {
    if (!(*lettering = calloc(1, sizeof **lettering)) || FT_Init_FreeType(&(*lettering)->library))
        return OUT_OF_MEMORY();
    const char *font = getenv("GRIDSTEP_FONT") ? getenv("GRIDSTEP_FONT") : FONT_FILE;
    if (!FT_New_Face((*lettering)->library, font, 0, &(*lettering)->face)) return EXIT_OK;
    return REFUSE("pictures need a font, and %s does not load; install it, or set GRIDSTEP_FONT to a .ttf file", font);
}

void lettering_close(struct lettering *lettering) {
    if (lettering) FT_Done_FreeType(lettering->library);
    free(lettering);
}

// Only measures if there is no canvas.
static int set_text(FT_Face face, struct canvas *canvas, int left, int baseline, const char *text) {
    int x = left;
    for (; *text; text++) {
        if (FT_Load_Char(face, (unsigned char)*text,
                         FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT | (canvas ? FT_LOAD_RENDER : 0)))
            continue;
        FT_GlyphSlot glyph = face->glyph;
        for (int row = 0; canvas && row < (int)glyph->bitmap.rows; row++)
            for (int column = 0; column < (int)glyph->bitmap.width; column++)
                canvas_ink(canvas, x + glyph->bitmap_left + column, baseline - glyph->bitmap_top + row, BLACK_INK,
                           glyph->bitmap.buffer[row * glyph->bitmap.pitch + column] / 255.0);
        x += (int)(glyph->advance.x >> 6);
    }
    return x - left;
}

int canvas_text(struct canvas *canvas, int x, int y, enum alignment alignment, enum text_size size, const char *text) {
    FT_Face face = canvas->lettering->face;
    FT_Set_Pixel_Sizes(face, 0, size);
    int shift = alignment == FROM_LEFT ? 0 : set_text(face, nullptr, 0, 0, text) / (alignment == CENTRED ? 2 : 1);
    return set_text(face, canvas, x - shift, y + 1 + (int)size * 3 / 8, text);
}

#else

exit_status lettering_open(struct lettering **lettering) {
    *lettering = nullptr;
    return REFUSE("this gridstep was built without FreeType, which pictures need; install that and build again");
}

void lettering_close(struct lettering *) {}

int canvas_text(struct canvas *, int, int, enum alignment, enum text_size, const char *) { return 0; }

#endif
