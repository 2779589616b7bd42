// The stop at the end of a launch, which `catch launch end` asks for.
//
// No block is under way there, so the focus is a preview of the last one (see focus.h). That gives expressions the
// kernel's arguments, while global memory is as the whole launch has left it.
#pragma once

#include "base/dim3.h"
#include "base/error.h"
#include "debugger/stop.h"

struct debugger;

// Tells the device whether the launch that is about to run will stop at its end.
void launch_end_prepare(struct debugger *debugger);
// The launch has just finished. Counts the hits of its catchpoints, and gives whether one of them stops it.
bool launch_end_is_caught(struct debugger *debugger, struct stop *stop);
// The same for a launch that going back has just entered from its end. As with a breakpoint, no hit is ignored.
bool launch_end_is_caught_going_back(struct debugger *debugger, struct stop *stop);
// For a thread whose end history does not reach. If it is the one that such a stop has in focus, this previews it at
// its first line instead, so that the arguments can still be used. Gives whether it has.
bool preview_arguments_at_launch_end(struct debugger *debugger, struct dim3 block, struct dim3 thread,
                                     uint32_t first_instruction);
// Whether all of the launch's blocks have finished.
bool launch_has_finished(const struct debugger *debugger);
// Fails at such a stop, where no thread has a step left to make.
MUST_CHECK struct error *refuse_step_at_launch_end(const struct debugger *debugger);
