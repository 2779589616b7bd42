// Finds the user's functions by a pattern, in device and host code.
#pragma once

#include "base/error.h"

struct debugger;

// Gives each name that matches a basic regular expression once, in order, and in the form that a place takes. CUDA's
// and the system's functions are left out, as are those that nvcc makes up. `file` may be null.
MUST_CHECK struct error *debugger_match_functions(struct debugger *debugger, const char *file, const char *pattern,
                                                  struct arena *arena, const char ***names, size_t *count);
