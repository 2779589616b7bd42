// A watchpoint's part on the device. It finds its hits in one or both of two ways:
//
// - What is in memory hears of each access from the engine, whichever thread makes it (watch_accesses.h).
// - What belongs to a frame is looked at before each step of its thread (watch_steps.h). That is how the changes of a
//   variable in a register are found, and how a variable on the stack is seen to go out of scope.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "debugger/breakpoints/breakpoint.h"
#include "engine/threads.h"
#include "eval/expression.h"
#include "symbols/types.h"

enum { LARGEST_ACCESS = 16 };

// What one lane is about to do to the watched bytes.
struct watched_access {
    uint64_t address; // As its thread names it.
    uint64_t offset;  // From the start of the watched bytes.
    uint32_t size;
    uint32_t lane;
    bool writes;
    uint8_t before[LARGEST_ACCESS];
};

enum last_value {
    LAST_VALUE_KNOWN,
    LAST_VALUE_UNASSIGNED, // The variable has had no value, so its first is a change.
    LAST_VALUE_UNKNOWN,    // A replay has begun where it cannot be seen, so the first value is not a change.
};

struct watch {
    struct arena arena;
    const struct type *type;
    const struct launch *launch; // Null for global memory, which outlasts any launch.
    struct dim3 block, thread;   // The owner of shared memory or of a frame.

    // These are for what is in memory.
    bool in_memory;
    bool stops_at_any_write; // Even one that changes nothing.
    uint64_t address;
    uint64_t hash;                       // Of global bytes, as of when a kernel last could have changed them.
    VEC(struct watched_access) accesses; // Those of the op that is under way.

    // These are for what belongs to a frame.
    bool has_frame;
    struct scope scope;
    struct declaration variable; // The newest that the expression names.
    bool began_as_constant;      // Its value was in no register or memory when the watch was made.
    uint32_t depth;
    bool in_scope;
    struct number_map compiled; // The expression, by the instruction that it was compiled at.
    enum last_value last_value_state;
    uint8_t *last_value;

    // The op that may have made a change: the one that makes the accesses, or the thread's last.
    uint64_t time;
    struct call_frame call;

    // The last hit, in words.
    struct text name, before, after;
    struct source_position position;
};

// Watches an expression of the selected device frame.
MUST_CHECK struct error *watch_create(struct debugger *debugger, const char *expression, struct watch **result);
struct watch *watch_of_global_memory(const struct type *type, uint64_t address);
void watch_destroy(struct watch *watch);
MUST_CHECK struct error *watch_check_condition(struct debugger *debugger, const struct watch *watch,
                                               const char *condition);
// The lane of the watch's own thread, as a mask. It is zero if that thread is in another warp.
uint32_t watch_own_lane(const struct watch *watch, const struct warp *warp);

// Lists, in the debugger's `watches`, the watchpoints that are enabled and apply to the launch.
void watches_arm(struct debugger *debugger);
// Deletes the watchpoints that belong to a launch that has ended or, given null, to any launch.
void watches_forget_launch(struct debugger *debugger, const struct launch *launch);

// A memory copy has no instruction to stop at, so the user is only told of its change, at the next launch or stop. The
// first of these takes global memory as it is, and the second also reports what differs from the last time.
void watches_snapshot_memory(struct debugger *debugger);
void watches_report_outside_changes(struct debugger *debugger);
