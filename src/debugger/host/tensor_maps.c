#include "debugger/host/tensor_maps.h"

#include <ctype.h>

#include "eval/format_opaque.h"

static const char START[] = "{opaque = {";

static bool skip(const char **at, const char *expected)
{
    if (!starts_with(*at, expected))
        return false;
    *at += strlen(expected);
    return true;
}

static bool read_number(const char **at, uint64_t *number)
{
    if (!isdigit((unsigned char)**at))
        return false;

    char *end;
    *number = strtoull(*at, &end, 0);
    *at = end;
    return true;
}

// Reads a list such as "7, 0 <repeats 15 times>}}". Gives where it ends, or null unless it has just a map's words.
static const char *read_words(const char *at, CUtensorMap *map)
{
    size_t count = 0;
    do {
        uint64_t word;
        uint64_t repeats = 1;
        if (!read_number(&at, &word))
            return NULL;
        if (skip(&at, " <repeats ") && !(read_number(&at, &repeats) && skip(&at, " times>")))
            return NULL;
        if (repeats > COUNT_OF(map->opaque) - count)
            return NULL;

        for (; repeats > 0; repeats--, count++)
            map->opaque[count] = word;
    } while (skip(&at, ", "));

    return count == COUNT_OF(map->opaque) && skip(&at, "}}") ? at : NULL;
}

void add_with_tensor_maps_decoded(struct text *text, const char *value)
{
    for (const char *start = strstr(value, START); start; start = strstr(value, START)) {
        CUtensorMap map;
        const char *words = start + strlen(START);
        const char *end = read_words(words, &map);

        text_append(text, value, (size_t)((end ? start : words) - value));
        if (end)
            format_tensor_map(&map, text);
        value = end ? end : words;
    }
    text_add(text, value);
}
