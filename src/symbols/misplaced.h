// Finds code that nvcc has given the line of a statement which is not running.
#pragma once

#include "symbols/scope.h"

// Neither a breakpoint nor a step stops at such code.
bool scope_is_out_of_place(struct scope scope);
