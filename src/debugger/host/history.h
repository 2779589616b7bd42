// The user has one history of values, $1, $2 and so on, for both sides. gdb keeps another, with numbers of its own.
#pragma once

#include "base/error.h"

struct debugger;
struct expression;
struct host_frame;

// Adds a value that gdb has shown, and numbered, to the history. Gives warpstep's number for it.
size_t host_remember(struct debugger *debugger, const char *text, unsigned gdbs_number);
// The same for a value that a presenter has a part in. gdb's number is zero if gdb has not seen it.
size_t host_remember_node(struct debugger *debugger, const struct host_frame *frame, const struct expression *node,
                          unsigned gdbs_number);
// The value that $, $$ or $N stands for, if gdb does not have it and a presenter has a part in it. Otherwise null.
const struct expression *host_remembered_node(struct debugger *debugger, const char *word);
// Replaces $, $$ or $N. A value that this gdb has shown is named by gdb's own number for it. Any other is written out.
MUST_CHECK struct error *host_replace_history_reference(struct debugger *debugger, struct arena *arena,
                                                        const char **word);
