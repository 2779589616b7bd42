// The program's threads and their stacks. The stack of the device thread in focus goes on into the frames of the host
// thread that launched its kernel.
//
// Host frames come from gdb, which is slow to start and stops every host thread. So a caller says how many frames it
// wants, and the host's are read only if the device has fewer. What comes back is valid as long as a frame is.
#pragma once

#include "debugger/frame.h"

// A thread is named by gdb's number for it, or by this. It stands for the device thread in focus.
enum { THREAD_IN_FOCUS = 0 };

#define ALL_FRAMES SIZE_MAX

struct frame_stack {
    struct frame *frames; // Innermost first, without warpstep's own frames and nvcc's launch stubs.
    size_t count;
    size_t device_count;       // How many of the first frames are not the host's.
    size_t selected;           // The index of the selected frame, if this stack holds it.
    size_t selected_on_device; // The device frame that was selected last, even if a host frame is selected now.
    bool is_whole;             // No host frames were left unread.
};

// The stack that holds the selected frame, with at least `wanted` frames if it has that many.
MUST_CHECK struct error *stack_of_selection(struct debugger *debugger, size_t wanted, struct arena *arena,
                                            struct frame_stack *stack);
// The stack of any thread. That of THREAD_IN_FOCUS never fails: it starts with an absent frame if there is no device
// frame, and has no host frames if they cannot be read.
MUST_CHECK struct error *stack_of_thread(struct debugger *debugger, unsigned thread, size_t wanted, struct arena *arena,
                                         struct frame_stack *stack);
// The innermost frame that is the user's own, or null.
const struct frame *stack_find_users_frame(const struct frame_stack *stack);

// The innermost frame of the device thread in focus. It is an absent frame if there is none.
struct frame stack_innermost_device_frame(struct debugger *debugger);
// A host function without source, such as cudaMalloc, says little by itself. If such a frame is selected, this finds
// the user's frame that called it.
bool stack_find_caller_with_source(struct debugger *debugger, struct frame *caller);

// Whether this stop is in Python or in a kernel that Python launched, and gdb has not been needed. Listing the host's
// threads would start it.
bool debugger_is_stopped_in_python(struct debugger *debugger);

struct host_thread {
    unsigned number;
    const char *name;
    bool is_current;
};

MUST_CHECK struct error *debugger_host_threads(struct debugger *debugger, const struct host_thread **threads,
                                               size_t *count);
// Selects the innermost frame of that thread that is the user's own, or else its innermost.
MUST_CHECK struct error *debugger_select_host_thread(struct debugger *debugger, unsigned thread);
