// Parses the two ways of saying what a breakpoint prints.
#include "debugger/breakpoints/log_format.h"

#include "base/escapes.h"
#include "base/text.h"
#include "eval/expression.h"

enum { LONGEST_FLAGS = 8, WIDEST_FIELD = 999 };

// Ends a part, with the literal text that has been gathered since the last one.
static void add_part(struct log_part part, struct text *literal, struct arena *arena, log_part_list *parts)
{
    part.text = arena_string(arena, text_string(literal), literal->length);
    literal->length = 0;
    VEC_PUSH(*parts, part);
}

void log_format_parse_braces(const char *at, struct arena *arena, log_part_list *parts)
{
    AUTO_TEXT struct text literal = {0};
    for (; *at; at++) {
        const char *end = *at == '{' ? strchr(at, '}') : NULL;
        if (!end) {
            text_append(&literal, at, 1);
            continue;
        }

        const char *expression = arena_string(arena, at + 1, (size_t)(end - at - 1));
        add_part((struct log_part){.conversion = CONVERSION_AS_PRINT, .flags = "", .expression = expression}, &literal,
                 arena, parts);
        at = end;
    }

    text_add(&literal, "\n");
    add_part((struct log_part){0}, &literal, arena, parts);
}

// Starts after the '%', and moves past the conversion. A length such as "l" is skipped, since the value has a type.
static struct error *parse_conversion(const char **text, struct arena *arena, struct log_part *part)
{
    const char *at = *text;
    size_t length = strspn(at, "-+ #0123456789.");
    const char *flags = arena_string(arena, at, length);
    at += length;
    bool is_long = *at && strchr("lzjt", *at);
    at += strspn(at, "hlzjtL");

    bool is_known = *at && strchr("diuxXocsfFeEgGaApV", *at);
    if (!is_known || length > LONGEST_FLAGS || strtol(flags, NULL, 10) > WIDEST_FIELD)
        return error_new("The format has a conversion that is not supported, at `%s'.", at);

    *part = (struct log_part){.conversion = *at, .flags = flags, .is_long = is_long};
    *text = at + 1;
    return NULL;
}

static struct error *parse_arguments(const char *at, struct arena *arena, log_part_list *parts)
{
    VEC_EACH(part, *parts) {
        if (!part->conversion)
            continue;
        if (*at != ',')
            return error_new("The format has more conversions than there are arguments.");

        size_t length = length_outside_brackets(at + 1, ",");
        part->expression = arena_string(arena, at + 1, length);
        at += 1 + length;
    }

    if (*at)
        return error_new("There are more arguments than the format has conversions.");
    return NULL;
}

struct error *log_format_parse_printf(const char *at, struct arena *arena, log_part_list *parts)
{
    if (*at != '"')
        return error_new("Write the format in double quotes, as in \"i is %%d\\n\", i.");
    at++;

    AUTO_TEXT struct text literal = {0};
    while (*at && *at != '"') {
        if (at[0] == '\\' && at[1]) {
            char meaning = take_character(&at);
            text_append(&literal, &meaning, 1);
        } else if (starts_with(at, "%%")) {
            text_add(&literal, "%");
            at += 2;
        } else if (*at == '%') {
            struct log_part part;
            at++;
            TRY(parse_conversion(&at, arena, &part));
            add_part(part, &literal, arena, parts);
        } else {
            text_append(&literal, at, 1);
            at++;
        }
    }
    add_part((struct log_part){0}, &literal, arena, parts);

    if (!*at)
        return error_new("The format has no closing quote.");
    return parse_arguments(skip_spaces(at + 1), arena, parts);
}

static void add_escaped(const char *literal, struct text *text)
{
    for (const char *at = literal; *at; at++) {
        if (*at == '\n')
            text_add(text, "\\n");
        else if (*at == '\r')
            text_add(text, "\\r");
        else if (*at == '%')
            text_add(text, "%%");
        else
            text_format(text, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
    }
}

void log_format_write_printf(const log_part_list *parts, struct text *text)
{
    text_add(text, "\"");
    VEC_EACH(part, *parts) {
        add_escaped(part->text, text);
        if (part->conversion)
            text_format(text, "%%%s%s%c", part->flags, part->is_long ? "l" : "", part->conversion);
    }

    text_add(text, "\"");
    VEC_EACH(part, *parts)
        if (part->conversion)
            text_format(text, ", %s", skip_spaces(part->expression));
}
