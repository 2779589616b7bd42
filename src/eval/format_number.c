// Writes single numbers.
#include "eval/format_number.h"

#include <float.h>
#include <stdio.h>

#include "eval/scalar.h"

void format_character(struct text *text, unsigned char c, char quote)
{
    static const char specials[] = "\a\b\f\n\r\t\v\\";
    static const char letters[] = "abfnrtv\\";
    const char *special = c ? strchr(specials, c) : NULL;

    if (special)
        text_format(text, "\\%c", letters[special - specials]);
    else if (c == (unsigned char)quote)
        text_format(text, "\\%c", quote);
    else if (c >= ' ' && c <= '~')
        text_format(text, "%c", c);
    else
        text_format(text, "\\%03o", c);
}

static bool reads_back_as(const char *digits, const struct type *type, double value)
{
    double read = type->size == 4 ? strtof(digits, NULL) : strtod(digits, NULL);
    return scalar_to_stored(type, double_bits(read)) == scalar_to_stored(type, double_bits(value));
}

// The shortest text that reads back as the same value of the type.
static void format_real(struct text *text, const struct type *type, double value)
{
    if (isnan(value)) {
        text_add(text, "nan");
        return;
    }
    if (isinf(value)) {
        text_add(text, value < 0 ? "-inf" : "inf");
        return;
    }

    char scientific[40];
    int digits = 0;
    do {
        digits++;
        snprintf(scientific, sizeof scientific, "%.*e", digits - 1, value);
    } while (digits < DBL_DECIMAL_DIG && !reads_back_as(scientific, type, value));

    // The exponent is shown where %g would show it.
    long exponent = strtol(strchr(scientific, 'e') + 1, NULL, 10);
    int most_digits = type->size == 8 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    if (exponent < -4 || exponent >= most_digits)
        text_add(text, scientific);
    else
        text_format(text, "%.*f", (int)MAX(digits - 1 - exponent, 0), value);
}

static void format_binary(struct text *text, uint64_t value)
{
    int highest_bit = value ? 63 - __builtin_clzll(value) : 0;
    for (int bit = highest_bit; bit >= 0; bit--)
        text_add(text, value >> bit & 1 ? "1" : "0");
}

static void format_decimal(struct text *text, const struct type *type, uint64_t scalar)
{
    text_format(text, type->is_signed ? "%ld" : "%lu", scalar);
}

// A float gives its whole part. As in gdb, a NaN gives the largest number.
static uint64_t whole_number(const struct type *type, uint64_t scalar)
{
    if (type->kind != TYPE_FLOAT)
        return scalar;
    double real = double_from_bits(scalar);
    return isnan(real) ? INT64_MAX : real_to_integer(type_builtin("long"), real);
}

static void format_as_character(struct text *text, uint64_t number, bool is_signed)
{
    text_format(text, "%ld '", is_signed ? sign_extend(number, 8) : (int64_t)low_bits(number, 8));
    format_character(text, (unsigned char)number, '\'');
    text_add(text, "'");
}

// As in gdb, the bits of an integer are read as a float or a double, if it has the size of one.
static void format_as_real(struct text *text, const struct type *type, uint64_t scalar)
{
    const struct type *real = type_builtin(type->size == sizeof(double) ? "double" : "float");
    if (real->size == type->size)
        format_real(text, real, double_from_bits(scalar_from_stored(real, scalar)));
    else
        format_decimal(text, type, scalar);
}

// The letters x, z, o and t show a float's bits, and the others its whole part.
static void format_by_letter(struct text *text, const struct type *type, uint64_t scalar, char letter)
{
    if (type->kind == TYPE_FLOAT && strchr("du", letter)) {
        text_format(text, "%.0f", trunc(double_from_bits(scalar)));
        return;
    }

    uint64_t stored = scalar_to_stored(type, scalar);
    switch (letter) {
    case 't':
        format_binary(text, stored);
        break;
    case 'c':
        format_as_character(text, whole_number(type, scalar), type->is_signed);
        break;
    case 'a':
        text_format(text, "0x%lx", whole_number(type, scalar));
        break;
    case 'f':
        format_as_real(text, type, scalar);
        break;
    case 'd':
        text_format(text, "%ld", sign_extend(stored, (unsigned)type->size * 8));
        break;
    case 'u':
        text_format(text, "%lu", stored);
        break;
    case 'o':
        text_format(text, "%#lo", stored);
        break;
    case 'z':
        text_format(text, "0x%0*lx", (int)type->size * 2, stored);
        break;
    default:
        text_format(text, "0x%lx", stored);
    }
}

static const struct enumerator *find_enumerator(const struct type *type, uint64_t scalar)
{
    for (size_t i = 0; i < type->count; i++)
        if (type->enumerators[i].value == scalar_to_stored(type, scalar))
            return &type->enumerators[i];
    return NULL;
}

void format_scalar(struct text *text, const struct type *type, uint64_t scalar, char letter)
{
    const struct enumerator *enumerator = type->kind == TYPE_ENUM ? find_enumerator(type, scalar) : NULL;

    if (type->kind == TYPE_FLOAT && (!letter || letter == 'f'))
        format_real(text, type, double_from_bits(scalar));
    else if (letter)
        format_by_letter(text, type, scalar, letter);
    else if (enumerator)
        text_add(text, enumerator->name);
    else if (type->is_capitalized && scalar <= 1)
        text_add(text, scalar ? "True" : "False");
    else if (type->kind == TYPE_BOOL && scalar <= 1)
        text_add(text, scalar ? "true" : "false");
    else if (type->is_character)
        format_as_character(text, scalar, type->is_signed);
    else
        format_decimal(text, type, scalar);
}

void format_wide_integer(struct text *text, const struct type *type, wide_integer value, char letter)
{
    enum { BITS = 128 };
    if (letter == 'c') {
        format_as_character(text, (uint64_t)value, type->is_signed);
        return;
    }
    if (letter == 'z') {
        text_format(text, "0x%016lx%016lx", (uint64_t)(value >> 64), (uint64_t)value);
        return;
    }

    bool is_signed = letter == 'd' || (type->is_signed && letter != 'u');
    unsigned base = 10;
    if (letter == 't') {
        base = 2;
    } else if (letter == 'o') {
        base = 8;
        text_add(text, value ? "0" : "");
    } else if (letter == 'x' || letter == 'a') {
        base = 16;
        text_add(text, "0x");
    } else if (is_signed && value >> (BITS - 1)) {
        value = -value;
        text_add(text, "-");
    }

    // The digits are found from the last to the first.
    char digits[BITS + 1] = {0};
    char *first = &digits[BITS];
    do {
        first--;
        *first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    text_add(text, first);
}
