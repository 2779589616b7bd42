// The names that registers have in the PTX text.
#pragma once

#include "ptx/module.h"

// Gives null if the body's outermost scope declares no such register.
static inline const char *ptx_register_name(const struct ptx_body *body, uint32_t reg, struct arena *arena)
{
    for (size_t i = 0; i < body->register_range_count; i++) {
        const struct ptx_register_range *range = &body->register_ranges[i];
        if (range->count == 0 && reg == range->first)
            return range->name;
        if (reg >= range->first && reg - range->first < range->count)
            return arena_format(arena, "%s%u", range->name, reg - range->first);
    }
    return NULL;
}
