// Writes an expression for one number of an array, in the words that the array was named with.
#pragma once

#include "debugger/array_numbers.h"

enum subscript_style {
    SUBSCRIPTS_OF_C,      // a[i][j]
    SUBSCRIPTS_OF_CALL,   // a(i, j)
    SUBSCRIPTS_OF_PYTHON, // a[i, j]
};

struct number_naming {
    const char *base; // Subscripts can follow it.
    enum subscript_style style;
    unsigned rank; // How many subscripts it takes. The first has no limit.
    uint64_t sizes[HIGHEST_RANK];
    uint64_t first; // It is added to the first subscript.

    uint64_t width;             // How many numbers there are in what the subscripts give.
    const struct type *element; // The type of that, if its members and elements lead to the numbers. Otherwise null.
};

// The expression is one of the selected frame, and the address is that of its first number.
struct number_naming naming_choose(struct debugger *debugger, const char *expression, const struct number_array *array,
                                   uint64_t address, struct arena *arena);

// A number inside a library's class, such as a complex one, gets the name of its whole element.
const char *naming_apply(const struct number_naming *naming, uint64_t position, struct arena *arena);
