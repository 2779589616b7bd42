// The results that have been printed, which expressions name $1, $2 and so on, and the values that the user has given
// names (convenience.h). Host and device code share both.
#pragma once

#include "eval/expression.h"

struct convenience;

struct remembered {
    const struct type *type;
    const uint8_t *bytes; // Null if the value was too large, or could not be read.
    unsigned host_number; // For a host value, gdb's own number for it.
    int host_run;         // For a host value, the process that gdb was attached to.
};

// A zeroed history is empty.
struct value_history {
    struct arena arena;
    VEC(struct remembered) values;
    VEC(struct convenience *) variables;
};

// Keeps a copy of the value that the expression has now, and gives its number.
size_t history_remember(struct value_history *history, const struct expression *expression, struct subject subject);
void history_release(struct value_history *history);
