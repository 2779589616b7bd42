// Where a value came from. This is a `reverse-continue` to a watchpoint that the user never sees, with every other
// breakpoint and watchpoint set aside.
#pragma once

#include "base/error.h"
#include "debugger/motion/bookmark.h"
#include "debugger/stop.h"

struct debugger;
struct watch;

// Goes back to the write that produced a value of the selected frame. If the launch's history has no such write,
// nothing moves, and the stop says what is known.
MUST_CHECK struct error *debugger_origin(struct debugger *debugger, const char *expression, struct stop *stop);

// The same for the whole run, through copies, and so also for a host buffer that a copy has filled. With STOP_ORIGIN,
// the stop's message, if it has one, says which launch that is and which copies carried the value from there.
MUST_CHECK struct error *debugger_origin_all(struct debugger *debugger, const char *expression, struct stop *stop);

// The rest is for debugger/ itself.

// Stops before a write to the watch that the session's launch is known to make at that time. It takes over the watch.
// The message, which may be null, becomes the stop's.
void stop_at_known_write(struct debugger *debugger, struct watch *watch, const char *name, struct bookmark write,
                         const char *message, struct stop *stop);
