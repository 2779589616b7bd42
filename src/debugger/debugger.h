// A debugging session: the program, its breakpoints, the thread in focus, and how it moves. Everything comes back as
// data; a front end words it.
#pragma once

#include "device/device.h"
#include "eval/eval.h"

struct debugger;

struct site {
    struct scope scope;
    struct source_position position;
};

typedef VEC(struct site) site_list;

// FILE:LINE or a function's name.
struct place_name {
    char *file, *function;
    unsigned line;
};

struct breakpoint {
    unsigned number;
    char *text, *condition;
    struct place_name place;
    bool enabled, temporary;
    unsigned hits, ignore_count;
    site_list sites; // None while it is pending.
    char *why_pending;
    size_t units_searched;
    uint64_t kept_time; // Of a hit by another thread during a step, or TIME_UNKNOWN.
};

// What happens while the program runs and does not stop it.
struct listener {
    void *context;
    void (*notice)(void *context, const char *message);
    void (*output)(void *context, const char *text); // From kernels, when a stop would otherwise hold it back.
    void (*bound)(void *context, const struct breakpoint *breakpoint);
};

MUST_CHECK struct error *debugger_create(const char *program, struct device_options options, struct listener listener,
                                         struct debugger **result);
void debugger_destroy(struct debugger *debugger);
const char *debugger_program(const struct debugger *debugger);
bool debugger_embeds_code(const struct debugger *debugger); // As a script or an interpreter does not.
bool debugger_is_running(const struct debugger *debugger);
// Asks a running program to stop. Async-signal-safe.
void debugger_interrupt(struct debugger *debugger);
void debugger_kill(struct debugger *debugger);

// Breakpoints

// `place` is FILE:LINE, LINE, FUNCTION or FILE:FUNCTION, or empty for where the focus is. One that can never bind is an
// error.
MUST_CHECK struct error *debugger_break(struct debugger *debugger, const char *place, const char *condition,
                                        bool temporary, const struct breakpoint **result);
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
};

enum stop_kind {
    STOP_BREAKPOINT,
    STOP_STEPPED,
    STOP_THREAD_FINISHED,
    STOP_FAULT,
    STOP_INTERRUPTED,
    STOP_INTERRUPTED_ON_HOST,
    STOP_REFUSED, // The program has been ended.
    STOP_EXITED,
};

// Valid until the program moves again.
struct stop {
    enum stop_kind kind;
    unsigned breakpoint;
    bool temporary, new_routine;
    const char *message;     // A fault, a refusal, or why a condition could not be tested.
    const char *launch_site; // May be null.
    const struct expression *returned;
    unsigned kept_hits; // Breakpoints that other threads reached during a step.
    int wait_status;
};

// `arguments` ends with null, and does not include the program.
MUST_CHECK struct error *debugger_run(struct debugger *debugger, char *const *arguments, struct stop *stop);
MUST_CHECK struct error *debugger_resume(struct debugger *debugger, enum motion motion, const char *place,
                                         struct stop *stop);

// Looking

struct focus {
    struct dim3 block, thread, grid_size, block_size;
    const struct ptx_function *kernel;
    enum thread_state state;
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
struct value_history *debugger_history(struct debugger *debugger);
