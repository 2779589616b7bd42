// A sink is where text for the user goes: a terminal, a log file, or a string that an editor is sent. Nothing in
// commands/ writes to stdout or stderr; it writes to a sink that its caller gives it.
#pragma once

#include "base/text.h"

struct sink {
    void *context;
    void (*write)(void *context, const char *bytes, size_t length);
    void (*flush)(void *context);       // Null if nothing is ever held back.
    unsigned (*columns)(void *context); // The width of a terminal, or zero. Null if it is never one.
    bool takes_colour;
};

enum style { STYLE_PLAIN, STYLE_FUNCTION, STYLE_FILE, STYLE_VARIABLE, STYLE_ALARM, STYLE_QUIET };

// A sink without colour that appends to `text`, which must outlive it.
struct sink sink_to_text(struct text *text);

// Control characters other than new lines and tabs are shown in octal and not obeyed, because names, values and source
// lines come from the program.
PRINTF_LIKE(2, 3) void sink_print(const struct sink *sink, const char *format, ...);
PRINTF_LIKE(3, 4) void sink_print_styled(const struct sink *sink, enum style style, const char *format, ...);

// Writes the string as it is, control characters included.
void sink_write(const struct sink *sink, const char *string);
void sink_write_bytes(const struct sink *sink, const char *bytes, size_t length);

// Call it before the program runs, so that what has been written comes before the program's own output.
void sink_flush(const struct sink *sink);

// The width of the terminal, or zero if the sink is not one.
unsigned sink_columns(const struct sink *sink);
