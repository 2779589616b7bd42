// Where a function's parameters, results and local variables live.
//
// PTX passes arguments through .param variables, which are memory in principle. One that is only ever loaded and stored
// whole becomes a register, so that most calls copy rows and touch no memory. The others, and the .local variables, get
// an offset in the frame's local memory.
#pragma once

#include "engine/lowering/lowering.h"

// Fills in the code's `parameters` and `results`.
void place_variables(struct lowering *lowering);

// Finds the register that stands for a .param variable, if one does.
bool lowering_parameter_value(const struct lowering *lowering, const struct ptx_variable *variable, value_id *value);

// A variable's offset in the frame's local memory. The first use of a call's argument is what places it.
uint32_t lowering_local_offset(struct lowering *lowering, const struct ptx_variable *variable);

// The state space that holds a variable here. Only a kernel's own parameters are really in the parameter space.
enum ptx_space variable_home(const struct ptx_variable *variable);
