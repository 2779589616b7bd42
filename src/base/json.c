#include "base/json.h"

#include "base/encoding.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum { LONGEST_CHARACTER = 4 };

// The length that a character's first byte announces, or zero if no character starts with this byte.
static size_t announced_length(unsigned char first)
{
    if (first < 0x80)
        return 1;
    if (first < 0xc2)
        return 0;
    if (first < 0xe0)
        return 2;
    if (first < 0xf0)
        return 3;
    if (first < 0xf5)
        return 4;
    return 0;
}

json_t *json_text_of(const char *bytes, size_t length)
{
    json_t *valid = json_stringn(bytes, length);
    if (valid)
        return valid;

    AUTO_TEXT struct text repaired = {0};
    for (size_t at = 0; at < length;) {
        size_t size = announced_length((unsigned char)bytes[at]);
        if (size && size <= length - at && is_utf8(bytes + at, size)) {
            text_append(&repaired, bytes + at, size);
            at += size;
        } else {
            text_add(&repaired, REPLACEMENT_CHARACTER);
            at++;
        }
    }

    return json_stringn(text_string(&repaired), repaired.length);
}

json_t *json_text(const char *text)
{
    if (!text)
        return NULL;
    return json_text_of(text, strlen(text));
}

json_t *json_name(const char *name)
{
    if (!name)
        return json_null();

    AUTO_TEXT struct text decoded = {0};
    text_add_as_utf8(&decoded, name);
    return json_text(text_string(&decoded));
}

size_t unfinished_character(const char *bytes, size_t length)
{
    for (size_t tail = 1; tail <= length && tail < LONGEST_CHARACTER; tail++) {
        unsigned char byte = (unsigned char)bytes[length - tail];
        bool continues_character = (byte & 0xc0) == 0x80;
        if (!continues_character)
            return announced_length(byte) > tail ? tail : 0;
    }
    return 0;
}
