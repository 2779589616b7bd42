// Asks gdb about the host's symbols, in any frame and before a run. The answer is gdb's own text.
#pragma once

#include "base/error.h"
#include "base/text.h"

struct debugger;

// Whether there is any host code to ask about. A capture has none.
bool host_has_symbols(const struct debugger *debugger);

// For a command whose answer may have addresses. It goes to the process if there is one, and else to the program's
// file.
MUST_CHECK struct error *host_query(struct debugger *debugger, const char *command, struct text *answer);

// For a command that lists symbols. It is run on the program's file and on each loaded library that has debug
// information. The process's own gdb would list warpstep's libraries too.
MUST_CHECK struct error *host_query_files(struct debugger *debugger, const char *command, struct text *answer);
