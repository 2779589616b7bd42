// Formats, escapes and colours text on its way to a sink.
#include "commands/sink.h"

// The parameters of the terminal's "select graphic rendition" sequence.
static const char *const style_codes[] = {
    [STYLE_FUNCTION] = "33", [STYLE_FILE] = "32", [STYLE_VARIABLE] = "36", [STYLE_ALARM] = "1;31", [STYLE_QUIET] = "2",
};

static void append_to_text(void *text, const char *bytes, size_t length)
{
    text_append(text, bytes, length);
}

struct sink sink_to_text(struct text *text)
{
    return (struct sink){.context = text, .write = append_to_text};
}

static bool starts_control_character(const unsigned char *at)
{
    bool is_ascii_control = (*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f;
    bool is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0; // U+0080 to U+009F, in UTF-8.
    return is_ascii_control || is_c1_control;
}

static void add_escaped(struct text *text, const char *string)
{
    for (const char *at = string; *at; at++) {
        if (starts_control_character((const unsigned char *)at))
            text_format(text, "\\%03o", (unsigned char)*at);
        else
            text_append(text, at, 1);
    }
}

PRINTF_LIKE(3, 0) static void print(const struct sink *sink, enum style style, const char *format, va_list arguments)
{
    AUTO_TEXT struct text text = {0};
    text_vformat(&text, format, arguments);

    AUTO_TEXT struct text shown = {0};
    bool is_coloured = style != STYLE_PLAIN && sink->takes_colour;
    if (is_coloured)
        text_format(&shown, "\033[%sm", style_codes[style]);
    add_escaped(&shown, text_string(&text));
    if (is_coloured)
        text_add(&shown, "\033[m");

    sink_write(sink, text_string(&shown));
}

void sink_print(const struct sink *sink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(sink, STYLE_PLAIN, format, arguments);
    va_end(arguments);
}

void sink_print_styled(const struct sink *sink, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(sink, style, format, arguments);
    va_end(arguments);
}

void sink_write(const struct sink *sink, const char *string)
{
    sink_write_bytes(sink, string, strlen(string));
}

void sink_write_bytes(const struct sink *sink, const char *bytes, size_t length)
{
    sink->write(sink->context, bytes, length);
}

void sink_flush(const struct sink *sink)
{
    if (sink->flush)
        sink->flush(sink->context);
}

unsigned sink_columns(const struct sink *sink)
{
    return sink->columns ? sink->columns(sink->context) : 0;
}
