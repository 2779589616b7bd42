// Taking the session into the past of the whole run, and back to the present.
//
// In the past, the debugger's launch is one that a `struct past` runs again (device/timeline/past.h), and the device
// answers for that past's memory. So looking, stepping, breakpoints and watchpoints work as they do in the present. The
// program stays where it was stopped, and nothing can be changed.
#pragma once

#include "base/error.h"
#include "debugger/stop.h"
#include "device/timeline/entries.h"

struct debugger;

// Gives the entry of the past launch that the session is in, or null in the present.
const struct timeline_entry *debugger_past_launch(const struct debugger *debugger);
// Whether there is a launch before the session's that can be entered.
bool debugger_has_earlier_launch(const struct debugger *debugger);
// Gives "FILE:LINE" of the host code that made the session's launch, or null. The caller frees it.
char *debugger_launch_site(const struct debugger *debugger);
// Takes over the error of a command, which may be null. If the command has asked for memory of the past that was not
// recorded, the result says so too.
MUST_CHECK struct error *debugger_explain_unrecorded(struct debugger *debugger, struct error *error);

// Fails, and says why, unless there is a run whose timeline is kept.
MUST_CHECK struct error *need_timeline(const struct debugger *debugger);
// Fails in the past. `action` completes "The past is read-only, so you cannot ...".
MUST_CHECK struct error *refuse_in_past(const struct debugger *debugger, const char *action);

// Stops at the first line of the launch's first thread. The launch may be the present one.
MUST_CHECK struct error *debugger_goto_launch(struct debugger *debugger, uint64_t number, struct stop *stop);
// Goes to where the program last stopped going forwards, past any breakpoints.
MUST_CHECK struct error *debugger_goto_present(struct debugger *debugger, struct stop *stop);

// A place in the run: just before one step of one thread.
struct run_place {
    size_t entry;  // Of a launch that can be entered, or of the present one. NO_ENTRY means the session's own launch.
    uint64_t time; // Within that launch.
    struct dim3 block, thread;
};

// Stops there, with that thread in focus. The stop's kind is STOP_ARRIVED.
MUST_CHECK struct error *debugger_goto_place(struct debugger *debugger, struct run_place place, struct stop *stop);

// The rest is for debugger/ itself.

// The entry of the launch that the session is in, past or present. Between launches it is the timeline's `end`.
size_t current_entry(const struct debugger *debugger);
// Gives the latest entry before `end` whose launch can be entered, or NO_ENTRY.
size_t find_enterable_before(const struct debugger *debugger, size_t end);

// Makes the entry's launch the session's, at the start of its history and with no thread in focus. It begins no motion
// and reports no stop. After an error the session is where it was.
MUST_CHECK struct error *enter_launch(struct debugger *debugger, size_t entry);
// Lets go of the past launch that the session is in, if there is one. The session stays in the past.
void leave_past_launch(struct debugger *debugger);
// Makes the launch that the device is now visiting the session's.
void adopt_past_launch(struct debugger *debugger, struct launch *launch);
// Makes the stop for a session that has just come back to the present.
void stop_in_present(struct debugger *debugger, struct stop *stop);
