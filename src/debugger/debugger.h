// A debugging session: the program, its breakpoints, the thread in focus, and how it moves. Everything comes back as
// data; a front end words it.
#pragma once

#include "binary/executable.h"
#include "device/past.h"
#include "eval/eval.h"

struct debugger;

struct site {
    struct scope scope;
    struct source_position position;
};

typedef VEC(struct site) site_list;

// FILE:LINE, a function's name, or an instruction's address.
struct place_name {
    char *file, *function;
    unsigned line;
    uint64_t address;
};

enum breakpoint_kind {
    BREAK_AT_PLACE,
    BREAK_AT_LAUNCH,
    BREAK_IN_GDB, // Made by a command that went to gdb, such as `catch throw`.
    BREAK_ON_CHANGE,
    BREAK_ON_READ,
    BREAK_ON_ACCESS
};

// A breakpoint's part in host code, which gdb keeps.
struct host_site {
    bool exists, is_in_program, is_in_process; // The last: in another binary of the running process.
    struct source_position position;           // As far as it is known.
    unsigned number;                           // gdb's own, while it has it.
    bool outdated, lost_condition, program_searched;
    size_t binaries_searched;
};

struct breakpoint {
    unsigned number;
    enum breakpoint_kind kind;
    char *text, *condition; // The text is the place, the kernel or the watched expression.
    struct place_name place;
    bool enabled, temporary;
    unsigned hits, ignore_count;
    site_list sites; // In device code.
    struct host_site host;
    char *why_pending; // Null once it has bound on either side.
    struct watch *watch;
    struct log *log; // If it has one, it prints and does not stop.
    char *log_text;
    size_t units_searched;
    struct bookmark kept; // Of a hit by another thread during a step, or TIME_UNKNOWN.
};

struct stop;

struct progress {
    const struct ptx_function *kernel; // Null if none is running.
    uint64_t block, blocks;
};

// What happens while the program runs and does not stop it.
struct listener {
    void *context;
    void (*notice)(void *context, const char *message);
    void (*output)(void *context, const char *text); // From kernels, when a stop would otherwise hold it back.
    void (*bound)(void *context, const struct breakpoint *breakpoint);
    // These may be null. The first two come before and after each motion, whoever asked for it.
    void (*moving)(void *context);
    void (*stopped)(void *context, const struct stop *stop);
    void (*called_back)(void *context, const struct progress *progress); // It may change the breakpoints.
    void (*log)(void *context, const char *line); // From a breakpoint that prints. If null, it goes to `output`.
};

MUST_CHECK struct error *debugger_create(const char *program, struct device_options options, struct listener listener,
                                         struct debugger **result);
void debugger_destroy(struct debugger *debugger);
const char *debugger_program(const struct debugger *debugger);
struct device_statistics debugger_statistics(const struct debugger *debugger); // Of the latest run.
const struct capture *debugger_capture(const struct debugger *debugger);       // Null unless the "program" is one.
const struct executable *debugger_executable(const struct debugger *debugger);
bool debugger_embeds_code(const struct debugger *debugger); // As a script or an interpreter does not.
bool debugger_is_running(const struct debugger *debugger);
// Asks a running program to stop. Async-signal-safe.
void debugger_interrupt(struct debugger *debugger);
// Asks a running program to pause for the listener's `called_back`. Async-signal-safe.
void debugger_call_back(struct debugger *debugger);
void debugger_kill(struct debugger *debugger);
// At a stop in host code, ends the run if gdb has been killed meanwhile, and says so.
void debugger_notice_death(struct debugger *debugger);
// Gives the listener what device code has printed, as a function that an expression called may have.
void debugger_flush_output(struct debugger *debugger);

// Breakpoints

// `place` is FILE:LINE, LINE, FUNCTION, FILE:FUNCTION or *ADDRESS, or empty for where the focus is. One that can never
// bind is an error.
MUST_CHECK struct error *debugger_break(struct debugger *debugger, const char *place, const char *condition,
                                        bool temporary, const struct breakpoint **result);
// Stops at the first line of each launch of a kernel, or of every kernel if the name is empty.
const struct breakpoint *debugger_catch_launch(struct debugger *debugger, const char *kernel, bool temporary);
// Watches an expression of the selected frame. One that is in memory is watched at its present address, whichever
// thread reaches it; any other is watched in the thread in focus, until its function returns.
MUST_CHECK struct error *debugger_watch(struct debugger *debugger, enum breakpoint_kind kind, const char *expression,
                                        const char *condition, const struct breakpoint **result);
// Makes a breakpoint print for each thread instead of stopping. The text is as for dprintf, such as `"%d\n", i`, or
// else a message such as `i is {i}`.
enum log_syntax { LOG_PRINTF, LOG_BRACES };
MUST_CHECK struct error *debugger_set_log(struct debugger *debugger, struct breakpoint *breakpoint, const char *text,
                                          enum log_syntax syntax);
struct breakpoint *const *debugger_breakpoints(const struct debugger *debugger, size_t *count);
struct breakpoint *debugger_find_breakpoint(const struct debugger *debugger, unsigned long number);
MUST_CHECK struct error *debugger_set_condition(struct debugger *debugger, struct breakpoint *breakpoint,
                                                const char *condition);
void debugger_enable(struct debugger *debugger, struct breakpoint *breakpoint, bool enabled);
void debugger_delete(struct debugger *debugger, struct breakpoint *breakpoint);
// For listing source: where a place is, whether or not it has code.
MUST_CHECK struct error *debugger_locate(struct debugger *debugger, const char *place, struct source_position *result);
// The names of device functions and source files, or of the variables in scope.
void debugger_visit_names(struct debugger *debugger, bool places, void (*visit)(void *context, const char *name),
                          void *context);

// Moving

enum motion {
    MOTION_CONTINUE,
    MOTION_NEXT,
    MOTION_STEP,
    MOTION_NEXT_INSTRUCTION,
    MOTION_STEP_INSTRUCTION,
    MOTION_FINISH,
    MOTION_UNTIL, // Without a place, the next line that is further on.
    MOTION_ADVANCE,
    MOTION_NEXT_WARP, // To the next line of any lane of the warp. The focus moves to that lane.
    MOTION_STEP_WARP,
    MOTION_NEXT_BLOCK, // The block's other warps are held, and then brought to the same place.
    MOTION_STEP_BLOCK,
    MOTION_ENTER, // To the kernel's first line.
    // These stay within the launch.
    MOTION_REVERSE_CONTINUE,
    MOTION_REVERSE_NEXT,
    MOTION_REVERSE_STEP,
    MOTION_REVERSE_NEXT_INSTRUCTION,
    MOTION_REVERSE_STEP_INSTRUCTION,
    MOTION_REVERSE_FINISH,
};

enum stop_kind {
    STOP_BREAKPOINT,
    STOP_STEPPED,
    STOP_THREAD_FINISHED,
    STOP_FAULT, // Or a finding that the program can go on from.
    STOP_INTERRUPTED,
    STOP_INTERRUPTED_ON_HOST,
    STOP_REFUSED, // The program has been ended.
    STOP_EXITED,
    STOP_WATCHPOINT,
    STOP_WATCH_ENDED, // Its variable is out of scope, so it has been deleted.
    STOP_LAUNCH,      // By a BREAK_AT_LAUNCH.
    STOP_HISTORY_START,
    STOP_ORIGIN,           // Just before the write.
    STOP_ORIGIN_ELSEWHERE, // Nothing has moved, and the message says where the value came from.
    STOP_FROZEN,
    STOP_SIGNAL, // On the host. The message names it.
};

// The values are in the order of time, whichever way the program is going.
struct watch_report {
    const char *name, *before, *after; // `before` is null for a read.
    struct source_position position;
};

// Valid until the program moves again.
struct stop {
    enum stop_kind kind;
    unsigned breakpoint;
    bool temporary, new_routine, new_thread, backwards;
    bool is_fatal; // Of STOP_FAULT.
    bool on_host;  // Then no device thread is in focus. See host.h.
    struct watch_report watch;
    const char *message;     // A fault, a refusal, or why a condition could not be tested.
    const char *launch_site; // May be null.
    const struct expression *returned;
    const struct finding *finding; // With STOP_FAULT, in place of the message.
    const char *returned_on_host;
    size_t returned_number; // Its place in the history of values.
    unsigned kept_hits;     // Breakpoints that other threads reached during a step.
    int wait_status;
};

// `arguments` ends with null, and does not include the program.
MUST_CHECK struct error *debugger_run(struct debugger *debugger, char *const *arguments, struct stop *stop);
MUST_CHECK struct error *debugger_resume(struct debugger *debugger, enum motion motion, const char *place,
                                         struct stop *stop);

// Moves one thread (see stack.h), whichever frame is selected. A step out of the kernel goes on in the host code that
// launched it.
MUST_CHECK struct error *debugger_resume_thread(struct debugger *debugger, unsigned thread, enum motion motion,
                                                struct stop *stop);

// Goes back to the write that produced a value of the selected frame.
MUST_CHECK struct error *debugger_origin(struct debugger *debugger, const char *expression, struct stop *stop);

struct history_status {
    uint64_t budget, bytes, start, now; // Times count warp instructions from the start of the launch.
    bool is_partial;                    // A real GPU has run some blocks, and counted nothing.
};

struct history_status debugger_history_status(const struct debugger *debugger);
void debugger_set_history_budget(struct debugger *debugger, uint64_t bytes);

// Checks

enum api_failures { FAILURES_IGNORED, FAILURES_WARNED_OF, FAILURES_STOPPED_AT };

uint32_t debugger_checks(const struct debugger *debugger); // A set of the kinds of finding.
void debugger_set_checks(struct debugger *debugger, uint32_t kinds);
// Until this is called, only the first and last blocks of a large grid are checked for more than bad addresses.
void debugger_check_every_block(struct debugger *debugger);
void debugger_set_api_failures(struct debugger *debugger, enum api_failures choice);
// Those of this run.
const struct finding *const *debugger_findings(const struct debugger *debugger, size_t *count);

// Changing. Each of these starts a new history.

MUST_CHECK struct error *debugger_assign(struct debugger *debugger, size_t frame, const struct expression *target,
                                         const char *value);
// `warps` has a bit for each warp of the block in focus.
MUST_CHECK struct error *debugger_freeze(struct debugger *debugger, uint32_t warps, bool frozen);

// Looking

struct focus {
    struct dim3 block, thread, grid_size, block_size;
    const struct ptx_function *kernel;
    enum thread_state state;
    enum block_state block_state; // A block that is not resident is shown in a copy, at its first or last line.
    bool frozen;
};

struct stack_frame {
    struct scope scope;
    struct source_position position;
    struct call_frame call;
};

MUST_CHECK struct error *debugger_focus(const struct debugger *debugger, struct focus *focus);
MUST_CHECK struct error *debugger_set_focus(struct debugger *debugger, struct dim3 block, struct dim3 thread);
// Where any thread of the block in focus is. The frame is not set for one that has exited.
enum thread_state debugger_peek(struct debugger *debugger, struct dim3 thread, struct stack_frame *frame);
// Innermost first.
MUST_CHECK struct error *debugger_frames(const struct debugger *debugger, const struct stack_frame **frames,
                                         size_t *count);
size_t debugger_selected_frame(const struct debugger *debugger);
void debugger_select_frame(struct debugger *debugger, size_t index);
// For expressions in a frame. With no such frame, only constants and the history can be used.
struct environment debugger_environment(const struct debugger *debugger, size_t frame);
struct environment debugger_selected_environment(const struct debugger *debugger);
struct value_history *debugger_history(struct debugger *debugger);
