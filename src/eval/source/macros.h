// Expands the source's macros in an expression over device code.
#pragma once

#include "eval/expression.h"

// Leaves the text alone if it uses no macro, and otherwise replaces it with one in the arena.
MUST_CHECK struct error *expand_source_macros(const char **text, const struct environment *environment,
                                              struct arena *arena);
