// Turns nvcc's DWARF locations into PTX registers and variables. Only src/symbols includes this.
#pragma once

#include "symbols/entries.h"
#include "symbols/liveness.h"
#include "symbols/variables.h"

// The variable of an entry, located at the scope's instruction. `parameter` is the PTX parameter in the same position
// as the entry, or null.
struct variable read_variable(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter);

// Gives false unless the entry always lies in the function's stack frame. The scope needs no instruction or routine.
bool locate_on_stack(struct scope scope, Dwarf_Die *entry, struct location *location);

struct location absent_location(const char *reason);

// The one PTX variable in which nvcc lays out the function's stack frame, or null.
const struct ptx_variable *stack_frame_of(const struct ptx_function *function);

// The register that is the expression's whole content, or NO_REGISTER.
uint32_t register_named_by(const struct ptx_function *function, struct dwarf_expression expression);

// The register into which the prologue loads a parameter, or NO_REGISTER.
uint32_t argument_register(const struct ptx_function *function, const struct ptx_variable *parameter);
