// What the parts of the debugger share.
#pragma once

#include "binary/executable.h"
#include "debugger/debugger.h"
#include "debugger/host/side.h"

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
    enum step_extent { STEP_THREAD, STEP_WARP, STEP_BLOCK } extent;
    const struct launch *launch;
    bool skips_first; // The thread has yet to run the op that it started at,
    uint64_t skipped; // which it does at this time.
    bool has_moved;
    struct call_frame call; // With `scope` and `position`: the level that the step is made at.
    struct scope scope;
    struct source_position position;
    const struct routine *first_routine;
    uint32_t first_depth;
    site_list targets;
    const struct routine *shown; // At its end: inlined calls within this have not been entered yet.
    unsigned launch_breakpoint;
    bool launch_temporary;
    bool has_new_thread, needs_host; // The latter: its launch has waited.
    uint32_t held;                   // Warps that a step of the block has frozen.
    bool gathers;                    // Its thread has arrived at `call`, and the other warps are being brought there.
};

struct hit {
    struct breakpoint *breakpoint;
    const struct routine *routine;
    struct dim3 block, thread;
    uint64_t time; // Of the op that is about to run, or that made the access.
    bool left_scope;
    char problem[EVALUATION_MESSAGE_SIZE];
};

// Breakpoints are tested before an op and watchpoints after it, so each time has two moments.
static inline uint64_t moment_of(uint64_t time, bool after)
{
    return time * 2 + after;
}

typedef VEC(struct stack_frame) frame_list;

struct debugger {
    struct executable executable;
    struct device_options options;
    struct listener listener;
    struct library library;
    bool previewed;
    struct device *device;
    atomic_bool interrupt, call_back;
    atomic_bool wake; // Set with either, to get the device's attention.
    bool host_paused; // By a signal, without gdb.
    struct host_side host;
    enum api_failures api_failures;
    uint64_t resumptions;
    struct device_statistics statistics; // Of the last run that has ended.

    VEC(struct breakpoint *) breakpoints;
    unsigned breakpoints_made;
    uint64_t generation; // Changes with the breakpoints, so that each image is armed again.
    struct arena trap_arena;
    struct number_map traps;          // By a hash of the image and the instruction.
    VEC(struct breakpoint *) watches; // Those that are enabled and apply to the launch.

    struct launch *launch;
    uint64_t history_budget;
    VEC(uint64_t) seen_moments; // In this launch: hits at these have been dealt with.
    struct step step;
    struct hit hit;
    bool going_back;            // Hits are noted, and neither counted nor stopped at.
    bool stopped_quietly;       // A hook has stopped the launch for its own ends.
    const struct trap *logging; // And this is where there is something to print.
    bool told_of_order;         // That recalled blocks may differ.
    bool faulted;
    struct fault fault;

    bool stopped_on_host;
    bool has_focus;
    struct dim3 block, thread;
    enum block_state shown_copy; // BLOCK_RESIDENT unless the focus is in a copy.
    struct bookmark copy_end;
    frame_list frames;
    size_t selected;
    const struct routine *shown;
    struct arena stop_arena;
    struct value_history history;
};

// debugger.c
void load_preview(struct debugger *debugger);
MUST_CHECK struct error *reload_if_rebuilt(struct debugger *debugger);
struct image *current_image(const struct debugger *debugger);
PRINTF_LIKE(2, 3) void notify(const struct debugger *debugger, const char *format, ...);
const char *keep_for_stop(struct debugger *debugger, char *text); // Frees the text, which may be null.

// focus.c
struct thread focused_thread(const struct debugger *debugger);
void focus_on(struct debugger *debugger, struct thread thread);
void end_copy(struct debugger *debugger);
struct stack_frame innermost_frame(const struct debugger *debugger, struct call_frame call);
void list_frames(const struct debugger *debugger, struct thread thread, const struct routine *shown,
                 frame_list *frames);
void refresh_frames(struct debugger *debugger);
size_t users_frame(const frame_list *frames); // The innermost that is not in CUDA's own code, or else zero.
struct environment frame_environment(const struct debugger *debugger, struct thread thread,
                                     const struct stack_frame *frame);
MUST_CHECK struct error *need_kernel(const struct debugger *debugger);
bool has_kernel(const struct debugger *debugger);
MUST_CHECK struct error *need_device_frames(const struct debugger *debugger);

// running.c
void begin_history(struct debugger *debugger);
void forget_launch(struct debugger *debugger);
void leave_launch(struct debugger *debugger); // Once it has ended.
void begin_moving(struct debugger *debugger, struct stop *stop);
void end_moving(struct debugger *debugger, const struct stop *stop);

void settle_at_stop(struct debugger *debugger, struct stop *stop);

// events.c
void report_breakpoint(struct debugger *debugger, struct breakpoint *breakpoint, struct stop *stop);
void report_hit(struct debugger *debugger, struct stop *stop);
// Gives whether the user should hear of it.
bool on_event(struct debugger *debugger, const struct device_event *event, struct stop *stop);

// reverse.c
MUST_CHECK struct error *go_back(struct debugger *debugger, enum motion motion, struct stop *stop);
void travel(struct debugger *debugger, uint64_t time);

// recall.c
struct bookmark bookmark_now(const struct debugger *debugger);
uint64_t approach(struct debugger *debugger,
                  struct bookmark bookmark); // Gives the time that is then to be travelled to.
// Makes history that of the last earlier blocks that may stop, if there are any. Either way, travel by a bookmark next.
bool recall_last_stop(struct debugger *debugger, bool at_breakpoints, uint64_t most_blocks);
void recall_start(struct debugger *debugger);
// As launch_preview, with the time in `copy_end`.
bool preview_block(struct debugger *debugger, struct dim3 block, struct dim3 thread, uint32_t first_instruction);
bool history_is_whole(const struct debugger *debugger); // It reaches back to the start of the launch.

// places.c
MUST_CHECK struct error *place_parse(struct debugger *debugger, const char *text, struct place_name *place);
void place_release(struct place_name *place);
bool is_kernel_name(const struct debugger *debugger, const char *name);
// Then a gap in a host function may be the body of a device lambda.
bool place_lacks_device_lines(struct debugger *debugger, const struct place_name *place);
// Appends the sites in the units from `first_unit` on.
void place_find(struct debugger *debugger, const struct place_name *place, size_t first_unit, site_list *sites);
// Why a place has no sites. `final` says that no code loaded later can give it any.
char *place_explain(struct debugger *debugger, const struct place_name *place, bool *final);

// breakpoints.c
struct breakpoint *breakpoint_create(enum breakpoint_kind kind, const char *text);
void breakpoint_free(struct breakpoint *breakpoint);
const struct breakpoint *breakpoint_enlist(struct debugger *debugger, struct breakpoint *breakpoint);
void breakpoints_bind(struct debugger *debugger);
void breakpoints_arm(struct debugger *debugger);
const struct trap *breakpoints_at(const struct debugger *debugger, struct call_frame call);

// hits.c
uint32_t matching_lanes(const struct trap *trap, struct warp *warp, uint32_t lanes, struct condition_result *result);
// Counts a hit, and gives whether it is one to stop at.
bool count_hit(struct breakpoint *breakpoint);
// Counts, keeps or notes a hit by one of the lanes. Gives whether it has become the one to stop at.
bool offer_hit(struct debugger *debugger, struct hit hit, struct warp *warp, uint32_t lanes);
bool breakpoints_on_trap(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time);
// At the end of a step: whether a breakpoint is here for the thread in focus.
bool breakpoints_hit_by_focus(struct debugger *debugger);
struct breakpoint *breakpoints_hit_by_launch(struct debugger *debugger);
// The earliest kept hit. If there is none, its time is TIME_UNKNOWN.
struct bookmark breakpoints_kept(const struct debugger *debugger, unsigned *count);
void breakpoints_drop_kept(struct debugger *debugger);

// code.c
bool scope_at_address(struct debugger *debugger, uint64_t address, struct scope *scope);

// logs.c
void log_destroy(struct log *log);
bool log_is_due(const struct log *log, uint64_t time); // Going back does not make it print again.
void logs_forget_times(struct debugger *debugger);
void log_print_on_host(struct debugger *debugger, const struct log *log, const struct host_frame *frame);
void logs_print(struct debugger *debugger, const struct trap *trap, struct warp *warp);

// stepping.c
enum level { SHALLOWER, SAME_LEVEL, INLINED_DEEPER, CALLED_DEEPER };
enum level level_of(const struct step *step, const struct stack_frame *frame);
bool same_line(struct source_position a, struct source_position b);
bool is_worth_entering(struct scope scope);
bool is_stray(struct scope scope);
bool is_stepping(const struct debugger *debugger); // In the current launch.
MUST_CHECK struct error *step_begin(struct debugger *debugger, enum motion motion, const char *place);
void step_into_launch(struct debugger *debugger);
bool step_ends_here(struct debugger *debugger, struct thread thread);

// warps.c
uint32_t step_other_lanes(const struct debugger *debugger, const struct warp *warp);
bool step_on_follow(struct debugger *debugger, struct warp *warp);
// Gives whether there were any.
bool step_release_warps(struct debugger *debugger);

// scouting.c
struct stop_sources scouting_sources(struct debugger *debugger);
