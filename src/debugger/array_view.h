// An array of the program's as a grid of numbers, for a heat map.
#pragma once

#include "base/error.h"
#include "symbols/types.h"

struct debugger;

struct array_view {
    uint64_t address; // Zero unless the numbers lie one after another.
    uint64_t rows, columns;
    const struct type *element; // The type of one number.
    double *values;             // Row by row.
    bool *unwritten;            // For each value, whether nothing has written it. Null where that is not known.
    double lowest, highest;     // Of the finite values that have been written.
    uint64_t nans, infinities, unwritten_count;
};

// The expression is one of the selected frame. With no rows or columns given, an array's own shape is used.
// A container or a tensor stands for its elements.
MUST_CHECK struct error *debugger_view(struct debugger *debugger, const char *expression, uint64_t rows,
                                       uint64_t columns, struct arena *arena, struct array_view *view);
