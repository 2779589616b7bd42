// Says where a local variable is at an instruction. Only src/symbols includes this.
//
// A variable's *track* is its location at every instruction of its function. It is worked out once, on first use.
#pragma once

#include "symbols/entries.h"
#include "symbols/source/outline.h"
#include "symbols/variables.h"

// For a variable of the scope's routine. `parameter` is the PTX parameter in the same position as the entry, or null.
struct location locate_entry(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter);

// For a bool that the source declares and the debug information lacks.
struct location locate_undescribed_bool(struct scope scope, const struct outline_variable *declaration);
