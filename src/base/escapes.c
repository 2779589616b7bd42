// Reads escapes.
#include "base/escapes.h"

#include "base/text.h"

enum { MOST_OCTAL_DIGITS = 3 };

char take_character(const char **text)
{
    static const char letters[] = "abefnrtv";
    static const char meanings[] = "\a\b\033\f\n\r\t\v";
    const char *at = *text;
    if (at[0] != '\\' || !at[1]) {
        *text = at + 1;
        return at[0];
    }

    size_t digits = MIN(strspn(at + 1, "01234567"), MOST_OCTAL_DIGITS);
    *text = at + 1 + MAX(digits, 1);
    if (digits) {
        AUTO_FREE char *number = strndup(at + 1, digits);
        return (char)strtol(number, NULL, 8);
    }

    const char *letter = strchr(letters, at[1]);
    if (letter)
        return meanings[letter - letters];
    return at[1];
}
