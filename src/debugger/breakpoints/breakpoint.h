// The user's breakpoints, watchpoints and catchpoints, which share one list and one set of numbers.
//
// A breakpoint is what the user asked for. In device code it is carried out by traps (traps.h), and in host code by a
// breakpoint of gdb's (host/breakpoints.h). It may have both, as on a line of a __host__ __device__ function. One that
// has neither yet is *pending*, and is looked for again whenever code is loaded.
#pragma once

#include "debugger/breakpoints/places.h"
#include "debugger/motion/bookmark.h"

enum breakpoint_kind {
    BREAK_AT_PLACE,
    BREAK_AT_LAUNCH,
    BREAK_IN_GDB, // It was made by a command that went to gdb, such as `catch throw`.
    BREAK_ON_CHANGE,
    BREAK_ON_READ,
    BREAK_ON_ACCESS
};

enum launch_edge { AT_LAUNCH_START, AT_LAUNCH_END };

// A breakpoint's part in host code.
struct host_site {
    bool exists;
    struct source_position position; // As much of it as is known.
    bool is_in_program;              // The place is in the executable that the user named.
    bool is_in_process;              // The place is in another binary of the running process.
    bool program_searched;
    size_t binaries_searched;

    unsigned number;         // gdb's own number, while gdb has the breakpoint.
    bool outdated;           // What gdb has must be replaced.
    bool is_refused;         // gdb could make nothing of a catchpoint, or a Windows program's place cannot bind.
    bool condition_rejected; // gdb could make nothing of the condition.
    bool keeps_condition;    // gdb would get the condition wrong, so warpstep tests it at each of gdb's stops.
};

struct breakpoint {
    unsigned number;
    enum breakpoint_kind kind;
    char *text;      // The place, the kernel or the watched expression, as it was typed.
    char *condition; // It may be null.
    bool enabled;
    bool temporary;
    unsigned hits;
    unsigned ignore_count;
    bool has_new_hit; // It has had a hit that was not ignored. Whoever runs its commands clears this.

    // These two are for a BREAK_AT_LAUNCH.
    enum launch_edge edge;
    uint64_t first_launch; // Launches with lower numbers are not caught.

    struct place_name place;
    site_list sites; // In device code.
    size_t units_searched;
    struct host_site host;
    char *why_pending; // Null once it has bound on either side.
    char *caveat;      // Null unless something that reaches it will not stop. See place_find_caveat.

    struct watch *watch;        // A watchpoint's part on the device, if it has one.
    struct breakpoint_log *log; // If it has one, it prints and does not stop.
    char *log_text;
    struct bookmark kept_hit; // See hits.h. Its time is TIME_UNKNOWN if there is none.
};

// Sets a breakpoint at a place (see places.h). A place that can never have code is an error.
MUST_CHECK struct error *debugger_break(struct debugger *debugger, const char *place, const char *condition,
                                        bool temporary, const struct breakpoint **result);
// Stops at the first line of each launch of a kernel, or of every kernel if the name is empty.
const struct breakpoint *debugger_catch_launch(struct debugger *debugger, const char *kernel, bool temporary);
// The same, but it stops when such a launch has finished.
const struct breakpoint *debugger_catch_launch_end(struct debugger *debugger, const char *kernel, bool temporary);
// Whether a kernel of this name is in the program's own file, or has been loaded.
bool debugger_has_kernel(struct debugger *debugger, const char *name);
// Makes a catchpoint for one of gdb's events, such as "throw" or "syscall write". It needs no run, and outlasts one.
MUST_CHECK struct error *debugger_catch_on_host(struct debugger *debugger, const char *event, bool temporary,
                                                const struct breakpoint **result);
// Watches an expression of the selected frame. One that is in memory is watched at its present address, whichever
// thread reaches it. Any other is watched in the thread in focus, until its function returns.
MUST_CHECK struct error *debugger_watch(struct debugger *debugger, enum breakpoint_kind kind, const char *expression,
                                        const char *condition, const struct breakpoint **result);

struct breakpoint *const *debugger_breakpoints(const struct debugger *debugger, size_t *count);
struct breakpoint *debugger_find_breakpoint(const struct debugger *debugger, unsigned long number);
// A null condition removes the one that it has.
MUST_CHECK struct error *debugger_set_condition(struct debugger *debugger, struct breakpoint *breakpoint,
                                                const char *condition);
void debugger_enable(struct debugger *debugger, struct breakpoint *breakpoint, bool enabled);
void debugger_delete(struct debugger *debugger, struct breakpoint *breakpoint);

// The rest is for debugger/ itself.

// The breakpoint is not yet in the list, and has no number.
struct breakpoint *breakpoint_create(enum breakpoint_kind kind, const char *text);
void breakpoint_free(struct breakpoint *breakpoint);
// Numbers it and puts it in the list, which then owns it.
const struct breakpoint *breakpoint_register(struct debugger *debugger, struct breakpoint *breakpoint);
// Looks for every breakpoint in the device code that has been loaded since the last time.
void breakpoints_bind(struct debugger *debugger);
