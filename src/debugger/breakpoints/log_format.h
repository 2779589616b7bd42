// The text of a breakpoint that prints, parsed into parts.
#pragma once

#include "base/error.h"
#include "base/text.h"

// The conversion that shows a value as `print` does.
enum { CONVERSION_AS_PRINT = 'V' };

// Some literal text, and then perhaps a value.
struct log_part {
    const char *text;
    char conversion;   // As in printf, or zero if there is no value.
    const char *flags; // The flags, width and precision that come before the conversion.
    bool is_long;      // The conversion has a length such as "l", which matters only to gdb.
    const char *expression;
};

typedef VEC(struct log_part) log_part_list;

// Both append to the list, and make their strings in the arena.

// Parses a format in quotes and its arguments, such as `"%d\n", i`.
MUST_CHECK struct error *log_format_parse_printf(const char *text, struct arena *arena, log_part_list *parts);
// Parses a message with expressions in braces, such as `i is {i}`. It is given a newline at its end.
void log_format_parse_braces(const char *text, struct arena *arena, log_part_list *parts);

// Appends the text that log_format_parse_printf would make these parts of.
void log_format_write_printf(const log_part_list *parts, struct text *text);
