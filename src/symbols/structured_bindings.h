// For `auto [x, y] = point`, nvcc describes only a temporary that holds the whole. The source has the names.
#pragma once

#include "symbols/variables.h"

struct structured_binding {
    struct variable holder;
    size_t index, count; // Which of how many names it is.
};

// `variable` is one that nvcc left out. Gives false unless it is bound to a part of a temporary that can be told.
bool scope_find_binding(struct scope scope, const struct variable *variable, struct structured_binding *binding);

// Whether it is a name such as __T12, which nvcc gives to a variable of its own.
bool is_compiler_temporary(const char *name);
