// The state of one session of the Debug Adapter Protocol. Each topic's part is described in that topic's header.
//
// Threads. There are two, and all of this belongs to the main thread unless its header says otherwise.
// - The main thread owns the debugger, and serves one request at a time. A request that moves the program does not
//   return until the program stops. Meanwhile the debugger calls the listener (listener.h), still on the main thread,
//   and requests that cannot wait are served from there. So a handler can run inside another.
// - The reader thread (inbox.h) queues requests and forwards the program's output. While the program runs, it also
//   calls answer_while_running (requests.h), which uses nothing here but `wire` and `threads`.
#pragma once

#include "dap/breakpoints.h"
#include "dap/client.h"
#include "dap/findings.h"
#include "dap/inbox.h"
#include "dap/items.h"
#include "dap/lifecycle.h"
#include "dap/problems.h"
#include "dap/requests.h"
#include "dap/stops.h"

struct server {
    // These three have locks of their own, and both threads use them.
    struct wire wire;
    struct streams streams;
    struct inbox inbox;

    // The latest answer to `threads`. The main thread changes it only while the program is stopped, and the reader
    // thread reads it only while the program runs. The inbox's lock orders the two.
    json_t *threads;

    // These last for the whole session.
    struct dap_client client;
    struct paths paths;
    struct current_request request;
    struct requested_breakpoints breakpoints;
    struct finding_filters filters;
    json_t *source_references; // The compiler's name for each file that has one, at the reference less one.

    // A restart makes these again. Both pointers are null until a launch succeeds.
    struct lifecycle lifecycle;
    struct debugger *debugger;
    struct interpreter *interpreter;
    size_t findings_reported; // How many of this run's findings the client has been sent.
    struct session_problems problems;

    // These belong to one stop.
    struct stop_state stop;
    struct item_table items;
    json_int_t console_frame_id; // The "frameId" of the debug console's last request, or zero.
};
