// What the parts of the debugger share.
#pragma once

#include "binary/executable.h"
#include "debugger/debugger.h"

// The breakpoints at one op of one image, each with its condition compiled for that op.
struct trap {
    struct trap *next;
    struct breakpoint *breakpoint;
    const struct routine *routine;
    const struct expression *condition;
    const char *problem; // Why the condition could not be compiled.
};

struct step {
    enum motion motion;
    const struct launch *launch;
    bool skips_first; // The thread has yet to run the op that it started at.
    bool has_moved;
    struct call_frame call; // With `scope` and `position`: the level that the step is made at.
    struct scope scope;
    struct source_position position;
    const struct routine *first_routine;
    uint32_t first_depth;
    site_list targets;
    const struct routine *shown; // At its end: inlined calls within this have not been entered yet.
};

struct hit {
    struct breakpoint *breakpoint;
    const struct routine *routine;
    unsigned lane;
    char problem[EVALUATION_MESSAGE_SIZE];
};

struct debugger {
    struct executable executable;
    struct device_options options;
    struct listener listener;
    struct library library;
    bool previewed;
    struct device *device;
    atomic_bool interrupt;
    bool host_paused;

    VEC(struct breakpoint *) breakpoints;
    unsigned breakpoints_made;
    uint64_t generation; // Changes with the breakpoints, so that each image is armed again.
    struct arena trap_arena;
    struct number_map traps; // By a hash of the image and the instruction.

    struct launch *launch;
    VEC(uint64_t) seen_times; // In this launch: breakpoints at these have been dealt with.
    bool can_rewind;
    struct step step;
    struct hit hit;
    bool faulted;
    struct fault fault;

    bool has_focus;
    struct dim3 block, thread;
    VEC(struct stack_frame) frames;
    size_t selected;
    const struct routine *shown;
    struct arena stop_arena;
    struct value_history history;
};

// debugger.c
void load_preview(struct debugger *debugger);
MUST_CHECK struct error *reload_if_rebuilt(struct debugger *debugger);
struct image *current_image(const struct debugger *debugger);
struct thread focused_thread(const struct debugger *debugger);
struct stack_frame innermost_frame(const struct debugger *debugger, struct call_frame call);
void refresh_frames(struct debugger *debugger);

// places.c
MUST_CHECK struct error *place_parse(struct debugger *debugger, const char *text, struct place_name *place);
void place_release(struct place_name *place);
// Appends the sites in the units from `first_unit` on.
void place_find(struct debugger *debugger, const struct place_name *place, size_t first_unit, site_list *sites);
// Why a place has no sites. `final` says that no code loaded later can give it any.
char *place_explain(struct debugger *debugger, const struct place_name *place, bool *final);

// breakpoints.c
void breakpoints_bind(struct debugger *debugger);
void breakpoints_arm(struct debugger *debugger);
bool breakpoints_on_trap(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time);
// At the end of a step: whether a breakpoint is here for the thread in focus.
bool breakpoints_hit_by_focus(struct debugger *debugger);
// The earliest kept hit, or TIME_UNKNOWN.
uint64_t breakpoints_kept(const struct debugger *debugger, unsigned *count);
void breakpoints_drop_kept(struct debugger *debugger);

// stepping.c
MUST_CHECK struct error *step_begin(struct debugger *debugger, enum motion motion, const char *place);
bool step_on_follow(void *context, struct thread thread);
