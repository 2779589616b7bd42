// Sets the program going. Each of these calls returns when it has stopped again, and says why.
#pragma once

#include "base/error.h"
#include "debugger/stop.h"

struct debugger;

enum motion {
    MOTION_CONTINUE,
    MOTION_NEXT,
    MOTION_STEP,
    MOTION_NEXT_INSTRUCTION,
    MOTION_STEP_INSTRUCTION,
    MOTION_FINISH,
    MOTION_UNTIL, // Without a place, it goes to the next line that is further on.
    MOTION_ADVANCE,

    // These go to the next line of any lane of the warp, and the focus moves to that lane.
    MOTION_NEXT_WARP,
    MOTION_STEP_WARP,
    // These hold the block's other warps, and then bring them to the same place.
    MOTION_NEXT_BLOCK,
    MOTION_STEP_BLOCK,
    // The debugger itself uses this one, to go to a kernel's first line.
    MOTION_ENTER,

    // Those that go back come last. The steps stay within the launch.
    MOTION_REVERSE_CONTINUE,     // It stops at the start of each launch, and from there goes into the one before.
    MOTION_REVERSE_CONTINUE_ALL, // It passes the starts of launches.
    MOTION_REVERSE_NEXT,
    MOTION_REVERSE_STEP,
    MOTION_REVERSE_NEXT_INSTRUCTION,
    MOTION_REVERSE_STEP_INSTRUCTION,
    MOTION_REVERSE_FINISH,
};

bool motion_goes_back(enum motion motion);
bool motion_continues_back(enum motion motion);
// Whether it is a step of one instruction, in either direction.
bool motion_is_by_instruction(enum motion motion);

// Starts the program, ending any run that there is. `arguments` ends with null, and does not include the program.
MUST_CHECK struct error *debugger_run(struct debugger *debugger, char *const *arguments, struct stop *stop);
// Moves from the selected frame. `place` is null, except for MOTION_ADVANCE and perhaps MOTION_UNTIL.
MUST_CHECK struct error *debugger_resume(struct debugger *debugger, enum motion motion, const char *place,
                                         struct stop *stop);
// Moves one thread (see stack.h), whichever frame is selected. A step out of the kernel goes on in the host code that
// launched it.
MUST_CHECK struct error *debugger_resume_thread(struct debugger *debugger, unsigned thread, enum motion motion,
                                                struct stop *stop);

// The rest is for debugger/ itself.

// As debugger_run, with the arguments that it was last given.
MUST_CHECK struct error *run_with_same_arguments(struct debugger *debugger, struct stop *stop);
void forget_arguments(struct debugger *debugger);
