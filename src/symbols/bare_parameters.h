// The parameters of a kernel that was built without -G.
#pragma once

#include "symbols/variables.h"

// Appends them as param_0, param_1 and so on. Their names and types are put in the arena.
void collect_bare_parameters(struct arena *arena, const struct ptx_function *kernel, variable_list *variables);
