// Words a byte on which a real GPU and the engine disagree, as an element of one of the kernel's parameters.
#pragma once

#include "base/text.h"
#include "engine/launch.h"
#include "engine/memory_map.h"
#include "symbols/types.h"

struct process;

struct differing_element {
    const struct region *region;
    uint64_t address, size;
    const char *array_name; // The parameter or variable that it is an element of, or null. It may be mangled.
    uint64_t array_start;
    const struct type *type; // Null if it is not known or not small. The element is then a 32-bit word.
};

// Gives the element that holds the byte at this address.
struct differing_element find_differing_element(const struct process *process, const struct launch *launch,
                                                const struct region *region, uint64_t address);
// As in "out[3] is 1 on the GPU and 2 on the CPU". The region's own bytes are the CPU's.
void describe_differing_element(const struct process *process, const struct differing_element *element,
                                const uint8_t *on_gpu, struct text *text);
