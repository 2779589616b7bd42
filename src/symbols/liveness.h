// Finds which register holds a variable that moves between several. liveness.c explains how.
#pragma once

#include "ptx/module.h"

#define NO_REGISTER UINT32_MAX

// One entry of a variable's location list. It claims that the variable is in `reg` for the PTX text from `begin` up to
// `end`. The register is NO_REGISTER if the entry names some other kind of place.
struct register_range {
    uint32_t begin, end;
    uint32_t reg;
};

// A register that holds the variable's present value on every path to the instruction, just before that runs. Gives
// NO_REGISTER if there is none. The ranges are in the list's own order.
uint32_t register_holding(const struct ptx_body *body, const struct register_range *ranges, size_t range_count,
                          uint32_t instruction);
