// Links a body's .loc directives into chains of inlined calls.
//
// nvcc *announces* each inlined call once, with a .loc for the call just before the first .loc of the callee. Later
// directives name that call only by its file, line and column. A function that has itself been inlined twice makes two
// calls from one such place, so which of them is meant has to be worked out from the directives around it.
#pragma once

#include "ptx/module.h"

struct location_directive {
    struct ptx_location *location; // Its `inlined_at`, if it has one, holds nothing but a position so far.
    size_t instruction;            // The index of the instruction that follows it.
};

// Points each `inlined_at` at the location that announced the call. The directives are in the order of the text.
void link_inlined_calls(const struct location_directive *directives, size_t count,
                        const struct ptx_instruction *instructions, size_t instruction_count);
