// Keeps gdb's convenience variables in step with the session's (eval/convenience.h). gdb is given a variable just
// before a request that names it, and is asked for it just after one that may have changed it. A value whose type
// device code does not know stays with gdb, and ends with the run.
#pragma once

#include "base/error.h"

struct debugger;
struct host_frame;

// `text` is a request's. The frame, which may be null, is where the names of types are looked up.
MUST_CHECK struct error *host_give_variables(struct debugger *debugger, const struct host_frame *frame,
                                             const char *text);
void host_take_variables(struct debugger *debugger, const struct host_frame *frame, const char *text);

// Whether the text names a variable of the session's, or one that may become so. gdb must not evaluate it unasked.
bool host_shares_variables(const struct debugger *debugger, const char *text);
