// The variables of a Triton kernel, and of the helpers that are inlined into it.
#pragma once

#include "symbols/triton/description.h"
#include "symbols/variables.h"

// Appends the locals in the order of their first assignments, and then the parameters. An argument that can be read
// only as it was at launch, and that may have changed since, has ENTRY_SUFFIX after its name.
void collect_triton_variables(struct scope scope, variable_list *variables);

// An argument as it was at launch.
struct variable triton_argument_at_launch(const struct triton_variable *argument);

// Says why a function that is not marked shows no locals, and what to do about it. It is a whole sentence or two.
const char *advice_on_triton_locals(const struct triton_kernel *kernel);
