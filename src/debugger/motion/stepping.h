// A step of a device thread. The engine asks before each op of the thread in focus whether the step ends there. The
// rest of the launch runs as it would anyway, so stepping does not change the schedule.
#pragma once

#include "debugger/authors.h"
#include "debugger/breakpoints/places.h"
#include "debugger/motion/motion.h"
#include "debugger/source_frames.h"

enum step_extent { STEP_THREAD, STEP_WARP, STEP_BLOCK };

struct step {
    enum motion motion; // MOTION_CONTINUE if there is no step. A step of a warp or a block is MOTION_NEXT or _STEP.
    enum step_extent extent;
    bool is_by_marks; // It moves a Triton program instance. See instances.h.
    const struct launch *launch;
    site_list targets; // Of `until` or `advance`.

    // The level that the step is made at, and the line that it is to leave. They move out when a function returns.
    struct call_frame call;
    struct scope scope;
    struct source_position position;

    enum author reach;
    bool is_passing; // Its level is beyond that reach, so it goes on until it comes to other code.

    // Where it set out from.
    const struct routine *first_routine;
    struct source_position first_position;
    uint32_t first_depth;

    // Optimised code mixes an inlined call with its caller. A step that has left the call enters its line again only
    // after the thread has gone round a loop.
    uint32_t last_instruction;
    bool has_looped;

    // The op that the thread started at must run before the step can end.
    bool awaits_first_op;
    uint64_t first_op_time;
    bool has_moved;

    uint64_t ops_left; // If it is not zero, a MOTION_ENTER ends at an op, which is this many further on.
    uint64_t last_counted_time;

    bool needs_host; // Its launch has waited, so the host must run too.

    // These are for a step of the block. See warps.h.
    uint32_t held_warps;
    bool is_gathering; // Its thread has arrived at `call`, and the other warps are being brought there.

    // These describe its end.
    const struct routine *shown; // The calls that are inlined into this routine have not been entered yet.
    bool has_new_thread;
    bool has_returned; // The function that `finish` set out from has. Its value is null if there is nothing to show.
    const struct expression *returned;
    unsigned launch_breakpoint; // The BREAK_AT_LAUNCH that began it, or zero.
    bool launch_breakpoint_is_temporary;
};

// Whether a step is under way in the current launch.
bool is_stepping(const struct debugger *debugger);
// Replaces the step with an empty one, which is in no launch.
void step_reset(struct debugger *debugger, enum motion motion);
// Sets the step up to start from the frame. The selected frame decides its reach.
void step_start_at(struct debugger *debugger, const struct stack_frame *frame);
// Begins a step forwards, from the selected frame.
MUST_CHECK struct error *step_begin(struct debugger *debugger, enum motion motion, const char *place);
// Begins a step to the first line of the thread in focus, which has not started.
void step_into_launch(struct debugger *debugger);
// The same, but the step ends before one of that thread's ops, which are counted from one.
void step_to_op(struct debugger *debugger, uint64_t number);
// If the kernel's own code is beyond the reach but calls some that is not, makes that step go on to there.
void step_through_kernel(struct debugger *debugger, enum author reach);
// Asked before each op of the thread in focus.
bool step_ends_here(struct debugger *debugger, struct thread thread);

// Where a frame is, as seen from the step's level.
enum step_level { LEVEL_SHALLOWER, LEVEL_SAME, LEVEL_INLINED_DEEPER, LEVEL_CALLED_DEEPER };
enum step_level step_level_of(const struct step *step, const struct stack_frame *frame);
// Whether the call is still putting its arguments in their places.
bool is_in_prologue(struct call_frame call);
