// Numbers as people, spreadsheets and Fortran write them.
#include "files/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_NUMBER_BYTES = 1200;
constexpr int MOST_WHOLE_DIGITS = 19;
constexpr int MOST_EXPONENT = 100000;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool parse_word(const char *text, const char *end, double *value) {
    static const struct {
        const char *word;
        double value;
    } words[] = {{"nan", NAN}, {"inf", INFINITY}, {"infinity", INFINITY}, {"true", 1}, {"false", 0}};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (cell_spells((struct cell){text, (size_t)(end - text)}, words[i].word)) return *value = words[i].value, true;
    return false;
}

static bool skip_sign(const char **text, const char *end) {
    static const char minus_sign[] = "\u2212";
    if (end - *text > 3 && **text == *minus_sign && !memcmp(*text, minus_sign, 3)) return *text += 3, true;
    if (*text == end) return false;
    bool is_negative = **text == '-';
    *text += is_negative | (**text == '+'); // With no branch, since signs are often random.
    return is_negative;
}

// Fortran writes D for E, and leaves the letter out when the exponent has three digits.
static bool parse_exponent(const char *text, const char *end, char mark, int *exponent) {
    bool has_letter = (*text | 32) == 'e' || (*text | 32) == 'd';
    if (!has_letter && !(mark && end - text == 4 && (*text == '-' || *text == '+'))) return false;
    text += has_letter;
    bool is_negative = skip_sign(&text, end);
    if (text == end) return false;
    for (; text < end && is_digit(*text); text++)
        if (*exponent < MOST_EXPONENT) *exponent = 10 * *exponent + *text - '0';
    if (is_negative) *exponent = -*exponent;
    return text == end;
}

static void convert_digits(const char *digits, const char *end, int exponent, bool is_exact, struct number *number) {
    char text[MOST_NUMBER_BYTES + 16], *next = text;
    for (; digits < end; digits++)
        if (is_digit(*digits)) *next++ = *digits;
    *next++ = 'e', *next++ = exponent < 0 ? '-' : '+';
    for (int power = 10 * MOST_EXPONENT; power; power /= 10) *next++ = (char)('0' + abs(exponent) / power % 10);
    *next = '\0';
    number->value = strtod(text, nullptr);
    number->overflows = isinf(number->value);
    if (is_exact) number->exact = strtold(text, nullptr);
}

bool parse_cell(struct cell cell, bool is_exact, struct number *number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const char *c = cell.text, *end = c + cell.length;
    bool is_negative = skip_sign(&c, end);
    const char *start = c, *fraction = nullptr;
    uint64_t whole = 0;
    for (; c < end && is_digit(*c); c++) whole = 10 * whole + (uint64_t)(*c - '0');
    number->mark = c < end && (*c == '.' || *c == ',') ? *c : '\0';
    if (number->mark)
        for (fraction = ++c; c < end && is_digit(*c); c++) whole = 10 * whole + (uint64_t)(*c - '0');
    int digits = (int)smaller((size_t)(c - start), MOST_NUMBER_BYTES) - !!fraction, exponent = 0;
    number->may_be_grouped = fraction && c == end && c - fraction == 3 && digits > 3 && digits <= 6 && *start != '0';

    number->overflows = false;
    if (!digits) {
        if (!parse_word(start, end, &number->value)) return false;
        number->exact = number->value;
    } else {
        if (cell.length > MOST_NUMBER_BYTES || (c < end && !parse_exponent(c, end, number->mark, &exponent)))
            return false;
        exponent -= fraction ? (int)(c - fraction) : 0;
        // Where the digits and the power of ten are both exact as doubles, one operation rounds correctly.
        if (digits <= MOST_WHOLE_DIGITS && whole < UINT64_C(1) << 53 &&
            abs(exponent) < (is_exact ? 1 : COUNT_OF(powers))) {
            number->value =
                exponent < 0 ? (double)(int64_t)whole / powers[-exponent] : (double)(int64_t)whole * powers[exponent];
            if (is_exact) number->exact = number->value;
        } else {
            convert_digits(start, c, exponent, is_exact, number);
        }
    }
    number->value *= 1 - 2 * is_negative;
    if (is_exact && is_negative) number->exact = -number->exact;
    return true;
}

bool number_write(const struct number *number, gstep_type type, void *to) {
    if (type == GSTEP_F64) return *(double *)to = number->value, !number->overflows;
    return !number->overflows && element_write(type, type == GSTEP_F32 ? number->value : number->exact, to);
}

bool is_number(struct cell cell) { return parse_cell(cell, false, &(struct number){}); }

bool resembles_number(struct cell cell) {
    static const char *const missing[] = {"na", "n/a", "null", "none", "-", "?"};
    const char *end = cell.text + cell.length;
    for (int i = 0; i < COUNT_OF(missing); i++)
        if (cell_spells(cell, missing[i])) return true;
    if (!cell.length) return false;
    if (*cell.text == '#' || *cell.text == '*' || is_number(cell)) return true;
    int digits = 0, letters = 0;
    for (const char *c = cell.text; c < end; c++) {
        bool is_letter = (*c | 32) >= 'a' && (*c | 32) <= 'z';
        if (is_letter && !digits) return false;
        digits += is_digit(*c), letters += is_letter;
    }
    return digits > letters;
}
