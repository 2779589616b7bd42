// Names things as the user would write them, through the variables of a stopped thread's frame. This needs -G.
#pragma once

#include "device/reports/objects.h"

// An access that is to be named. `base` is the pointer that its address came from, or zero.
struct accessed_element {
    struct memory_object object;
    uint64_t address, base;
    uint32_t size;
};

// Appends a name such as "table[7]" or "node->weights[2].x". Gives false if no variable leads to the element.
bool name_element(const struct draft *draft, struct accessed_element element, struct text *name);

// Gives the name of the variable in scope that has no value yet, or null unless there is exactly one.
const char *name_unassigned_variable(const struct draft *draft);
