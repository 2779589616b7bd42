// Threads and frames as the protocol names them.
//
// A launch may have millions of threads, so the client is shown one device thread: the one in focus. It keeps its id
// when the focus moves. The host's threads follow it.
#pragma once

#include "dap/requests.h"
#include "debugger/focus.h"
#include "debugger/stack.h"

enum { DEVICE_THREAD_ID = 1 };

// Gives the protocol's id for THREAD_IN_FOCUS, or for gdb's number of a host thread.
static inline int thread_id(unsigned thread)
{
    return DEVICE_THREAD_ID + (int)thread;
}

request_handler on_threads, on_stack_trace;

// An entry for the answer to `threads`. `focus` is null while no kernel is stopped.
json_t *describe_device_thread(const struct focus *focus);

// Gives false, and a zeroed focus, if no kernel is stopped.
bool find_focus(struct server *server, struct focus *focus);

// Reads and checks "threadId". Gives THREAD_IN_FOCUS, or gdb's number for a host thread.
MUST_CHECK struct error *requested_thread(struct server *server, json_t *arguments, unsigned *thread);

// Gives the frame that "frameId" names, or else the selected one.
MUST_CHECK struct error *requested_frame(struct server *server, json_t *arguments, struct frame *frame);

// For a call of the debugger's that works in the selected frame. Gives the frame to select again afterwards, since
// looking at a frame must not change the one that the console's commands use.
MUST_CHECK struct frame select_frame_briefly(const struct frame *frame);
