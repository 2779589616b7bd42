// Watchpoints. One on memory hears of each access from the engine. Any other, and the scope of one on the stack, is
// looked at before each step of its thread.
#pragma once

#include "debugger/session.h"

enum { LARGEST_ACCESS = 16 };

// What one lane is about to do to the watched bytes.
struct touch {
    uint64_t address, offset; // As its thread names it, and from the start of the watched bytes.
    uint32_t size, lane;
    bool writes;
    uint8_t before[LARGEST_ACCESS];
};

struct watch {
    struct arena arena;
    const struct type *type;
    const struct launch *launch; // Null for global memory, which outlasts any.
    struct dim3 block, thread;

    bool in_memory, any_write; // The latter: even one that changes nothing.
    uint64_t address;
    uint64_t hash; // Of global bytes, when a kernel last could have changed them.
    VEC(struct touch) touches;

    bool has_frame;
    struct scope scope;
    uint32_t depth;
    struct number_map compiled; // By instruction.
    bool in_scope;
    enum { VALUE_KNOWN, VALUE_UNSET, VALUE_UNSURE } knowledge;
    uint8_t *value;

    uint64_t time; // Of the op that touches it, or of its thread's last,
    struct call_frame call;

    struct text name, before, after; // Of its last hit.
    struct source_position position;
};

// watch_setup.c
MUST_CHECK struct error *watch_create(struct debugger *debugger, const char *expression, struct watch **result);
struct watch *watch_of_memory(const struct type *type, uint64_t address);
void watch_destroy(struct watch *watch);
MUST_CHECK struct error *watch_check_condition(struct debugger *debugger, const struct watch *watch,
                                               const char *condition);
// A copy has no place to stop at, so a change that one made is told of at the next launch or stop.
void watches_look_outside(struct debugger *debugger, bool reports);
void watches_arm(struct debugger *debugger);
// Deletes those that belong to a launch that has ended or, given null, to any.
void watches_forget_launch(struct debugger *debugger, const struct launch *launch);

// watches.c
bool watches_need_accesses(const struct debugger *debugger);
bool watches_need_steps(const struct debugger *debugger);
bool watches_on_access(void *context, struct warp *warp, const struct access *access, uint64_t time);
// These give whether there is a hit to stop at.
bool watches_after_access(struct debugger *debugger, struct warp *warp);
uint32_t watches_lanes(const struct debugger *debugger, const struct warp *warp);
bool watches_look(struct debugger *debugger, const struct warp *running); // Null: at all of them.
// Takes the values as they are, after a jump in time or a change by the user.
void watches_refresh(struct debugger *debugger);
struct watch_report watch_report(struct debugger *debugger, const struct watch *watch);
