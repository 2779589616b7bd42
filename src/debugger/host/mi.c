// Reads and quotes GDB/MI's text. The program's own strings are in it, so nothing here trusts it to be well formed.
#include "debugger/host/mi.h"

#include <ctype.h>

enum { DEEPEST_VALUE = 64, MOST_OCTAL_DIGITS = 3, ASCII_DELETE = 0x7f };

static void skip_if(const char **at, char c)
{
    if (**at == c)
        (*at)++;
}

// Reads what follows a backslash, which is not the end of the text.
static char read_escape(const char **at)
{
    if (isdigit((unsigned char)**at)) {
        int code = 0;
        for (int digits = 0; digits < MOST_OCTAL_DIGITS && isdigit((unsigned char)**at); digits++) {
            code = code * 8 + (**at - '0');
            (*at)++;
        }
        return (char)code;
    }

    static const char letters[] = "abefnrtv";
    static const char meanings[] = "\a\b\033\f\n\r\t\v";
    char c = **at;
    (*at)++;
    const char *letter = strchr(letters, c);
    return letter ? meanings[letter - letters] : c;
}

void mi_read_string(const char **at, struct text *text)
{
    skip_if(at, '"');
    while (**at && **at != '"') {
        char c = **at;
        (*at)++;
        if (c == '\\' && **at)
            c = read_escape(at);
        text_append(text, &c, 1);
    }
    skip_if(at, '"');
}

// Reads "name=". A list's item may have no name, and then gets an empty one. The caller frees it.
static char *read_name(const char **at)
{
    bool starts_value = strchr("\"[{", **at) != NULL;
    size_t length = starts_value ? 0 : strcspn(*at, "=");
    char *name = strndup(*at, length);
    *at += length;
    skip_if(at, '=');
    return name;
}

static json_t *read_value(const char **at, unsigned depth);

// Fills the container, and moves past its closing bracket.
static json_t *read_items(const char **at, json_t *container, unsigned depth)
{
    while (**at && !strchr("]}", **at)) {
        skip_if(at, ',');
        AUTO_FREE char *name = read_name(at);
        json_t *value = read_value(at, depth);
        if (!value)
            break;

        if (json_is_array(container))
            json_array_append_new(container, value);
        else
            json_object_set_new_nocheck(container, name, value);
    }

    if (**at)
        (*at)++;
    return container;
}

// Gives null if no value starts here.
static json_t *read_value(const char **at, unsigned depth)
{
    char first = **at;
    if (first == '"') {
        AUTO_TEXT struct text text = {0};
        mi_read_string(at, &text);
        return json_string_nocheck(text_string(&text));
    }

    if (depth == DEEPEST_VALUE || (first != '[' && first != '{'))
        return NULL;
    (*at)++;
    return read_items(at, first == '[' ? json_array() : json_object(), depth + 1);
}

json_t *mi_read_results(const char *at)
{
    return read_items(&at, json_object(), 0);
}

const char *mi_quote(struct arena *arena, const char *text)
{
    AUTO_TEXT struct text quoted = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == ASCII_DELETE)
            text_format(&quoted, "\\%03o", *at);
        else if (*at == '"' || *at == '\\')
            text_format(&quoted, "\\%c", *at);
        else
            text_format(&quoted, "%c", *at);
    }
    return arena_format(arena, "\"%s\"", text_string(&quoted));
}

const char *mi_keep(struct arena *arena, const json_t *tuple, const char *name, const char *fallback)
{
    const char *text = mi_text_or(tuple, name, fallback);
    return text ? arena_format(arena, "%s", text) : NULL;
}
