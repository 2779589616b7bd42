#include "base/encoding.h"

#include <jansson.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool is_utf8(const char *bytes, size_t length)
{
    // Jansson makes a string only of well-formed UTF-8.
    json_t *string = json_stringn(bytes, length);
    bool is_valid = string != NULL;
    json_decref(string);
    return is_valid;
}

const char *skip_byte_order_mark(const char *text)
{
    return starts_with(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
}

void text_add_as_utf8(struct text *text, const char *string)
{
    string = skip_byte_order_mark(string);
    if (is_utf8(string, strlen(string))) {
        text_add(text, string);
        return;
    }

    // A Latin-1 byte is its own code point.
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        if (*at < 0x80)
            text_format(text, "%c", *at);
        else
            text_format(text, "%c%c", 0xc0 | *at >> 6, 0x80 | (*at & 0x3f));
    }
}
