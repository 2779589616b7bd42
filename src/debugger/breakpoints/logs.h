// Breakpoints that print a line for each thread instead of stopping.
#pragma once

#include "debugger/breakpoints/breakpoint.h"
#include "engine/warp_state.h"

enum log_syntax {
    LOG_PRINTF, // As for dprintf: "%d\n", i
    LOG_BRACES, // As for an editor's logpoint: i is {i}
};

MUST_CHECK struct error *debugger_set_log(struct debugger *debugger, struct breakpoint *breakpoint, const char *text,
                                          enum log_syntax syntax);

// The rest is for debugger/ itself.

struct host_frame;
struct trap;

void log_destroy(struct breakpoint_log *log);
// Whether the log has yet to print for this time. Going back and coming forward does not make it print again.
bool log_is_due(const struct breakpoint_log *log, uint64_t time);
// Makes every log due from the next step on, because a new history or a new launch has a future of its own.
void logs_forget_times(struct debugger *debugger);
// Prints each log in the list of traps, once for each running lane that meets its condition.
void logs_print_on_device(struct debugger *debugger, const struct trap *trap, struct warp *warp);
void log_print_on_host(struct debugger *debugger, const struct breakpoint_log *log, const struct host_frame *frame);
