// Splits the text of an assignment, such as "a[i] += 2". Expressions on the device have no assignment operator of their
// own, so that evaluating one never changes the program.
#pragma once

#include "base/memory.h"

struct frame;

struct assignment {
    const char *target; // For the example, "a[i] ".
    const char *source; // What the target becomes. For the example, "(a[i] ) + ( 2)".
};

// Gives false if the text is not an assignment. The strings are the arena's, or point into the text.
bool assignment_parse(const struct frame *frame, const char *text, struct arena *arena, struct assignment *assignment);
