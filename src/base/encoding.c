#include "base/encoding.h"

static bool is_utf8(const unsigned char *at)
{
    for (; *at; at++) {
        if (*at >= 0x80 && (*at < 0xc2 || *at > 0xf4))
            return false;
        unsigned following = *at < 0x80 ? 0 : 1U + (*at >= 0xe0) + (*at >= 0xf0);
        // These would be too long for their character, half of a surrogate pair, or past the last character.
        if ((*at == 0xe0 && at[1] < 0xa0) || (*at == 0xf0 && at[1] < 0x90) || (*at == 0xed && at[1] >= 0xa0) ||
            (*at == 0xf4 && at[1] >= 0x90))
            return false;
        while (following--)
            if ((*++at & 0xc0) != 0x80)
                return false;
    }
    return true;
}

void text_add_as_utf8(struct text *text, const char *string)
{
    string += starts_with(string, "\xef\xbb\xbf") ? 3 : 0;
    if (is_utf8((const unsigned char *)string)) {
        text_add(text, string);
        return;
    }
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        if (*at < 0x80)
            text_format(text, "%c", *at);
        else
            text_format(text, "%c%c", 0xc0 | *at >> 6, 0x80 | (*at & 0x3f));
}
