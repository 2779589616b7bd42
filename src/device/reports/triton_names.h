// Names an access of a Triton kernel by the argument that its address was made from, as in "out[800]".
#pragma once

#include "device/reports/element_names.h"

// `scope` is the stopped thread's. Gives false unless only one argument can be meant.
bool name_triton_element(const struct draft *draft, struct scope scope, struct accessed_element element,
                         struct text *name);
