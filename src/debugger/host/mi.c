#include "debugger/host/mi.h"

#include <ctype.h>

enum { DEEPEST_VALUE = 64 };

void mi_read_string(const char **at, struct text *text)
{
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    const char *next = *at + (**at == '"');
    while (*next && *next != '"') {
        char c = *next++;
        if (c == '\\' && isdigit((unsigned char)*next)) {
            c = 0;
            for (int digits = 0; digits < 3 && isdigit((unsigned char)*next); digits++)
                c = (char)(c * 8 + *next++ - '0');
        } else if (c == '\\' && *next) {
            c = strchr(letters, *next) ? meanings[strchr(letters, *next) - letters] : *next;
            next++;
        }
        text_append(text, &c, 1);
    }
    *at = next + (*next == '"');
}

static json_t *read_value(const char **at, unsigned depth);

// Reads up to the closing bracket.
static json_t *read_items(const char **at, json_t *container, unsigned depth)
{
    while (**at && !strchr("]}", **at)) {
        *at += **at == ',';
        size_t length = strchr("\"[{", **at) ? 0 : strcspn(*at, "=");
        AUTO_FREE char *name = strndup(*at, length);
        *at += length + ((*at)[length] == '=');
        json_t *value = read_value(at, depth);
        if (!value)
            break;
        if (json_is_array(container))
            json_array_append_new(container, value);
        else
            json_object_set_new_nocheck(container, name, value);
    }
    *at += **at != 0;
    return container;
}

static json_t *read_value(const char **at, unsigned depth)
{
    if (**at == '"') {
        AUTO_TEXT struct text text = {0};
        mi_read_string(at, &text);
        return json_string_nocheck(text_string(&text));
    }
    if (depth == DEEPEST_VALUE || (**at != '[' && **at != '{'))
        return NULL;
    return read_items(at, *(*at)++ == '[' ? json_array() : json_object(), depth + 1);
}

json_t *mi_read_results(const char *at)
{
    return read_items(&at, json_object(), 0);
}

const char *mi_quote(struct arena *arena, const char *text)
{
    AUTO_TEXT struct text quoted = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        text_format(&quoted, *at < ' ' || *at == 0x7f ? "\\%03o" : *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    return arena_format(arena, "\"%s\"", text_string(&quoted));
}
