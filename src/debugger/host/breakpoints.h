// Keeps gdb's breakpoints in step with the debugger's. Changes are saved up until the program is about to run, because
// telling gdb means starting it and pausing the program.
#pragma once

#include "debugger/breakpoints/breakpoint.h"

// Gives gdb whatever has changed since the last time.
void host_update_breakpoints(struct debugger *debugger);
// Makes the next update look at every breakpoint, although the user has changed none.
void host_recheck_breakpoints(struct debugger *debugger);
// Has the next update delete gdb's part of the breakpoint.
void host_drop_breakpoint(struct debugger *debugger, struct breakpoint *breakpoint);
// For when gdb has gone. The breakpoints that only it had are deleted, apart from catchpoints.
void host_forget_breakpoints(struct debugger *debugger);
// Deletes those that gdb has deleted by itself. If `command` is set, it has just gone to gdb, and any breakpoints that
// it has made there join the list.
void host_reconcile_breakpoints(struct debugger *debugger, const char *command);
// Has the next update delete those of gdb's breakpoints that stand for none of the user's.
void host_drop_unknown_breakpoints(struct debugger *debugger);

// Finds a breakpoint by gdb's number for it. Null if there is none.
struct breakpoint *host_find_breakpoint(const struct debugger *debugger, uint64_t number);
// Whether its place is a function of CUDA's own, by the look of its name.
bool is_on_cuda_call(const struct breakpoint *breakpoint);
// Asks gdb whether a condition, which may be null, has a meaning. It passes unless the program is at a stop in host
// code.
MUST_CHECK struct error *host_check_condition(struct debugger *debugger, struct breakpoint *breakpoint,
                                              const char *condition);
