// Finds the user's functions by a pattern, in device and host code.
#pragma once

#include "base/error.h"
#include "symbols/scope.h"

struct debugger;

// A function of device code, or one inlined copy of it.
struct device_function {
    const char *symbol;
    struct source_position position; // Its file is null in code without lines.
    bool is_kernel;
};

typedef void device_function_visitor(void *context, const struct device_function *function);
void visit_device_functions(struct debugger *debugger, device_function_visitor *visit, void *context);

// Gives each name that matches a basic regular expression once, in order, and in the form that a place takes. CUDA's
// and the system's functions are left out, as are those that nvcc makes up. `file` may be null.
MUST_CHECK struct error *debugger_match_functions(struct debugger *debugger, const char *file, const char *pattern,
                                                  struct arena *arena, const char ***names, size_t *count);
