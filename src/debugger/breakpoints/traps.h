// Traps, which stand for the breakpoints in the engine. A trap is one breakpoint at one op of one image, with its
// condition compiled for that op. Traps are made only for the image that is about to run, and all of them are thrown
// away whenever any breakpoint changes.
#pragma once

#include "base/map.h"
#include "debugger/breakpoints/breakpoint.h"
#include "engine/threads.h"
#include "eval/evaluate.h"

struct trap {
    struct trap *next; // At the same op, in the order of the breakpoints' numbers.
    struct breakpoint *breakpoint;
    const struct routine *routine;
    const struct expression *condition;
    const char *problem;  // Why the condition could not be compiled.
    bool is_for_instance; // It is at a Triton kernel's mark, where only a block's first thread hits it.
};

struct trap_table {
    struct arena arena;
    struct number_map by_instruction; // Gives the first trap, by a hash of the image, the function and the instruction.
};

// Must follow any change to the breakpoints.
void traps_invalidate(struct debugger *debugger);
// Makes the launch's image and the list of active watchpoints agree with the breakpoints.
void traps_arm(struct debugger *debugger);
// The first trap at the call's instruction, or null.
const struct trap *traps_at(const struct debugger *debugger, struct call_frame call);

// The lanes for which the trap's condition holds or cannot be tested. A lane of the second kind stops too, so that no
// hit is lost in silence.
uint32_t trap_matching_lanes(const struct trap *trap, struct warp *warp, uint32_t lanes,
                             struct condition_result *result);
