// The user has one history of values, $1, $2 and so on, for both sides. gdb keeps another, with numbers of its own.
#pragma once

#include "base/error.h"

struct debugger;

// Adds a value that gdb has shown, and numbered, to the history. Gives warpstep's number for it.
size_t host_remember(struct debugger *debugger, const char *text, unsigned gdbs_number);
// Replaces $, $$ or $N. A value that this gdb has shown is named by gdb's own number for it. Any other is written out.
MUST_CHECK struct error *host_replace_history_reference(struct debugger *debugger, struct arena *arena,
                                                        const char **word);
