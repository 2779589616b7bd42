// Names things as the user would write them, through the variables of a stopped thread's frame. This needs -G, or
// Triton.
#pragma once

#include "device/reports/objects.h"
#include "symbols/scope.h"

// An access that is to be named.
struct accessed_element {
    struct memory_object object;
    uint64_t address;
    uint32_t size;

    // These are set for a read that came earlier, and are zero for the access that the thread is at.
    struct source_position read_at;
    uint32_t load_instruction; // As in a suspicion.
};

// Appends a name such as "table[7]" or "node->weights[2].x". It is that of the variable which the access went through,
// or else of the object itself. Gives false if neither is known.
bool name_element(const struct draft *draft, struct accessed_element element, struct text *name);

// Gives the name of the variable with no value yet that the finding's line reads, or null unless there is exactly one.
const char *name_unassigned_variable(const struct draft *draft);
