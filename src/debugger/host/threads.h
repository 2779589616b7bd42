// Host threads, their frames, and which of those is selected. Asking for any of this may start gdb, and stops every
// host thread. What comes back is valid until the program moves.
#pragma once

#include <sys/types.h>

#include "debugger/host/gdb_frame.h"
#include "debugger/host/mi.h"

struct debugger;

// In place of gdb's number for a thread: the current one or, at a stop in a kernel, the one that launched it.
enum { HOST_THREAD_CURRENT = 0 };

// Innermost first, without warpstep's own frames and nvcc's launch stubs.
struct host_stack {
    const struct host_frame *frames;
    size_t count;
};

// On failure, the stack is empty.
MUST_CHECK struct error *host_read_stack(struct debugger *debugger, unsigned thread, struct host_stack *stack);
// The innermost frame that is the user's own, or else one that is not CUDA's or the system's, or else null.
const struct host_frame *host_find_users_frame(struct host_stack stack);
// Gives gdb's own frame for one of an extension that was made from an origin, which starts gdb. Gives any other frame
// back, and this one too if gdb cannot find it.
const struct host_frame *host_find_in_gdb(struct debugger *debugger, const struct host_frame *frame);
// Stacks are kept once they have been read. These drop all of them, and only that of the last launch.
void host_forget_stacks(struct debugger *debugger);
void host_forget_launcher(struct debugger *debugger);
// From one of gdb's `frame` tuples.
struct host_frame host_parse_frame(struct debugger *debugger, const json_t *tuple, unsigned thread);
// Finds gdb's number for the thread with the system's `id`. On failure, `thread` is left as it was.
MUST_CHECK struct error *host_thread_with_id(struct debugger *debugger, pid_t id, unsigned *thread);

// Null while a device frame is selected.
const struct host_frame *host_selected_frame(const struct debugger *debugger);
void host_select_frame(struct debugger *debugger, const struct host_frame *frame);

enum host_frame_choice {
    INNERMOST_HOST_FRAME,
    USERS_HOST_FRAME, // The innermost that is the user's own, if any is.
};

// Makes the thread the current one, even if it has no frame to select.
void host_select_stopped_thread(struct debugger *debugger, unsigned thread, enum host_frame_choice choice);
