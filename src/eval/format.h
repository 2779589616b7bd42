// Shows the value of an expression as gdb would.
#pragma once

#include "eval/expression.h"

struct format {
    char letter;     // The letter after print/, or zero.
    bool brief;      // Structs and arrays are shown as "...".
    bool names_type; // A pointer is preceded by its type.
};

// Appends the value. A part that cannot be read is shown as such; only a value that cannot be had at all is an error.
MUST_CHECK struct error *expression_format(const struct expression *expression, struct subject subject,
                                           struct format format, struct text *text);
