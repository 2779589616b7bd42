// Shows the value of an expression as gdb would.
#pragma once

#include "eval/expression.h"

struct format {
    char letter;     // The letter after print/, or zero.
    bool brief;      // Structs and arrays are shown as "...".
    bool names_type; // A pointer is preceded by its type.
    bool is_raw;     // A library's type is shown by its members. The letter r asks for this too.
    bool is_pretty;  // Each of a struct's members has a line.

    // For these two, zero stands for gdb's default, and UINT_MAX for no limit.
    unsigned most_elements; // For all the arrays in a value together, and for each string.
    unsigned least_repeats; // A shorter run of equal elements is written out.

    // These are zero unless the value is part of a presenter's summary.
    unsigned depth;  // How many values enclose it.
    unsigned indent; // How many of those are structs.
};

// Appends the value. A part that cannot be read is shown as such; only a value that cannot be had at all is an error.
MUST_CHECK struct error *expression_format(const struct expression *expression, struct subject subject,
                                           struct format format, struct text *text);
