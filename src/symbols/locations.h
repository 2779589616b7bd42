// Turns nvcc's DWARF locations into PTX registers and variables. Only src/symbols includes this.
#pragma once

#include "symbols/entries.h"
#include "symbols/variables.h"

#define EVERYWHERE UINT32_MAX

// The debug information *claims* that a variable is at a location. Claims are not always true: see changes.c.
struct claim {
    struct location location;
    uint32_t instruction; // From which it is said to hold, or EVERYWHERE if it is the variable's only location.
};

typedef VEC(struct claim) claim_list;

// Appends an entry's claims. `parameter` is the PTX parameter in the same position as the entry, or null.
void read_claims(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter, claim_list *claims);

// Gives false unless the entry always lies in the function's stack frame. The scope needs no instruction or routine.
bool locate_on_stack(struct scope scope, Dwarf_Die *entry, struct location *location);

struct location absent_location(const char *reason);
struct location register_location(uint32_t reg);
bool is_in_space(struct location location, enum ptx_space space);

// The one PTX variable in which nvcc lays out the function's stack frame, or null.
const struct ptx_variable *stack_frame_of(const struct ptx_function *function);

bool is_from_numba(Dwarf_Die *entry);
