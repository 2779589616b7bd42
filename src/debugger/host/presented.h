// Puts warpstep's text in place of gdb's for a host value that has a presented part (eval/presented_parts.h).
#pragma once

#include "base/text.h"
#include "debugger/host/gdb_frame.h"
#include "eval/expression.h"

struct debugger;

// Gives the value of a rewritten expression that has no effects, or null if it has no presented part. `shown` is gdb's
// text for it.
const struct expression *host_presented_node(struct debugger *debugger, const struct host_frame *frame,
                                             const char *text, const char *shown);

// Appends the value as `print` shows it.
MUST_CHECK struct error *host_format_node(struct debugger *debugger, const struct host_frame *frame,
                                          const struct expression *node, char letter, struct text *text);

// Appends the result of `finish`, which has that number in warpstep's history. `shown` is gdb's text for it.
void host_add_returned(struct debugger *debugger, size_t number, const char *shown, struct text *text);

// Replaces the text of each such variable in gdb's answer to `info locals` or `info args`.
void host_present_variables(struct debugger *debugger, const struct host_frame *frame, bool are_arguments,
                            struct text *answer);
