// A step in host code. gdb forgets a step at any stop, even one that the user never sees, such as a pause to insert a
// breakpoint. So the step is kept here, and is taken up again from wherever its thread then is.
#pragma once

#include "debugger/authors.h"
#include "debugger/host/mi.h"
#include "debugger/motion/motion.h"

// The place of `until` or `advance` may be on either side, so a hidden breakpoint stands for it. This is its number.
#define STEP_TARGET_BREAKPOINT UINT32_MAX

struct host_step {
    enum motion motion; // MOTION_CONTINUE if there is no step.
    unsigned thread;
    unsigned depth; // Of the frame that it is made in, counted from the outermost.
    char *function; // That frame's.
    char *file;     // With the line, where it set out from. Null in a function without source.
    unsigned line;
    bool has_target;

    enum author reach;
    bool has_passed;    // It has gone through code that is beyond that reach, or skipped.
    bool has_moved_out; // Its first frame has returned to such code, so it is now made in a frame further out.
    bool is_returning;  // It has yet to get back to that frame.
    bool is_in_skipped_call;

    // What the first frame returned to a `finish`, in the stop's arena.
    const char *returned;
    size_t returned_number;
};

// Begins a step from the selected frame, which is the host's.
MUST_CHECK struct error *host_step_begin(struct debugger *debugger, enum motion motion, const char *place);
void host_step_end(struct debugger *debugger);
// Has gdb set the program going, with whatever is left of the step.
MUST_CHECK struct error *host_resume(struct debugger *debugger);
// Gives whether the stop that gdb has reported is the end of the step, and then describes it.
bool host_step_ends(struct debugger *debugger, const json_t *gdb_stop, struct stop *stop);
// Whether the launch that is starting was made by a `step` on its line, which then goes on in the kernel.
bool host_steps_into_launch(struct debugger *debugger);
