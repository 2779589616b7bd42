// What it means when a thread reaches a breakpoint or a watchpoint.
//
// Going forwards, a hit is counted and stops the launch. Going backwards, a replay passes many hits, and only the
// latest is recorded.
//
// A step must leave the focus where it is, so a hit by another thread during one does not stop it. That hit is *kept*:
// the next `continue` rewinds the launch to it, and so shows it with the values that it had.
//
// The launch may thus pass one time more than once, and it also tests the op that it stopped at again when it resumes.
// So the *moments* whose hits have been dealt with are remembered, and hits at those are passed over.
#pragma once

#include "debugger/breakpoints/traps.h"

struct hit {
    struct breakpoint *breakpoint; // Null if there is no hit.
    const struct routine *routine;
    struct dim3 block, thread;
    uint64_t time;                         // Of the op that is about to run, or that made the watched access.
    bool left_scope;                       // A watched variable has gone out of scope.
    char problem[EVALUATION_MESSAGE_SIZE]; // Why the condition could not be tested, or empty.
};

// Breakpoints are tested before an op and watchpoints after it, so each time has two moments.
static inline uint64_t moment_before(uint64_t time)
{
    return time * 2;
}

static inline uint64_t moment_after(uint64_t time)
{
    return time * 2 + 1;
}

// Keeps the breakpoints at this time from stopping the launch.
void hits_mark_seen(struct debugger *debugger, uint64_t time);
// Forgets the kept hits, and the moments that are before the launch's present time.
void hits_forget_past(struct debugger *debugger);

// Counts a hit, and gives whether it is one to stop at, as against one to ignore.
bool hit_count(struct breakpoint *breakpoint);
// Counts, keeps or records a hit by one of the lanes. Gives whether it has become the debugger's `hit`.
bool hit_offer(struct debugger *debugger, struct hit hit, struct warp *warp, uint32_t lanes);
// The engine's `on_trap` hook. The context is the debugger.
bool hits_on_trap(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time);
// At the end of a step, gives whether the thread in focus has hit a breakpoint where it now is.
bool hits_test_focus(struct debugger *debugger);
// Whether the breakpoint is a BREAK_AT_LAUNCH that is enabled, and is for this edge of the current launch.
bool catches_launch(const struct debugger *debugger, const struct breakpoint *breakpoint, enum launch_edge edge);
// Counts the hits of a launch that is starting or has ended, and gives the first BREAK_AT_LAUNCH that stops it, or
// null.
struct breakpoint *hits_test_launch(struct debugger *debugger, enum launch_edge edge);

struct kept_hits {
    unsigned count;
    struct bookmark earliest; // It is set only if there are any.
};

struct kept_hits hits_kept(const struct debugger *debugger);
void hits_drop_kept(struct debugger *debugger);
