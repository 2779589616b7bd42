// The names that device code has, for completing what a user types and for checking it.
#pragma once

#include <stdbool.h>

struct debugger;

// With `places`, visits the names of device functions and source files, and otherwise those of the variables in scope.
// A name lasts only for its visit.
void debugger_visit_names(struct debugger *debugger, bool places, void (*visit)(void *context, const char *name),
                          void *context);
// Whether the name, as a user may type it, is that of a loaded kernel.
bool is_kernel_name(const struct debugger *debugger, const char *name);
