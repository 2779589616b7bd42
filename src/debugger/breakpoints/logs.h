// Breakpoints that print a line for each thread instead of stopping.
#pragma once

#include "base/text.h"
#include "debugger/breakpoints/breakpoint.h"
#include "engine/warp_state.h"

enum log_syntax {
    LOG_PRINTF, // As for dprintf: "%d\n", i
    LOG_BRACES, // As for an editor's logpoint: i is {i}
};

MUST_CHECK struct error *debugger_set_log(struct debugger *debugger, struct breakpoint *breakpoint, const char *text,
                                          enum log_syntax syntax);
// Appends the format and the arguments that would make the same log with LOG_PRINTF.
void log_write_as_printf(const struct breakpoint_log *log, struct text *text);
// Formats a text such as `"%d\n", i` once, in the selected frame. `output` must be empty.
MUST_CHECK struct error *debugger_printf(struct debugger *debugger, const char *text, struct text *output);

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
