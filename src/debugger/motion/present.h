// Setting the present aside while the session is in the past, and taking it up again.
//
// The present itself is never touched from the past. Only the debugger's own view of it is saved here.
#pragma once

#include "debugger/focus.h"
#include "debugger/host/threads.h"
#include "debugger/stop.h"
#include "debugger/user_writes.h"

struct saved_hit {
    unsigned breakpoint;
    struct bookmark kept;
};

// The members that struct debugger has too mean the same.
struct saved_present {
    struct launch *launch;
    struct focus_state focus; // Without its frames.
    bool is_at_launch_end;
    bool faulted;
    struct fault fault;
    VEC(uint64_t) seen_moments;
    VEC(struct user_write) user_writes;
    VEC(struct saved_hit) kept_hits;

    bool stopped_on_host;
    bool host_is_at_stop, has_host_selection;
    struct host_frame host_selection;
    struct host_stack recorded_stop;
};

// Where the program last stopped going forwards in a kernel. The user may since have gone back within the launch.
struct forward_stop {
    struct bookmark time;
    struct dim3 block, thread;
    bool faulted;
    struct fault fault;
    bool is_at_launch_end;
};

struct travel {
    bool is_in_past;
    struct saved_present present;
    struct forward_stop forward_stop;

    bool is_reordered;    // A step of a block has changed the past launch's schedule.
    bool is_at_start;     // The user has been told that this is the launch's start, so going back leaves it.
    bool is_returning;    // The present launch is running from its start to the forward stop.
    bool awaits_segment;  // It has yet to come to that stop's segment.
    uint64_t told_launch; // The number of the past launch of the last stop, or zero.
};

// Leaves the debugger with no launch and no focus.
void present_set_aside(struct debugger *debugger);
// Ends the visit to the past. The session is as it was when it left, even if that was before the forward stop.
void present_take_up(struct debugger *debugger);
// Takes the present launch to the forward stop, if it is elsewhere.
void present_go_to_forward_stop(struct debugger *debugger);
// The run is ending.
void present_forget(struct debugger *debugger);

// Every stop that has moved the session passes through here, which says in the stop whether it is in another time.
void travel_note_stop(struct debugger *debugger, struct stop *stop);
