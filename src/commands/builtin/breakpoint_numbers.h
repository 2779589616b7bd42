// Reads the numbers of breakpoints off a command's argument. A number may be a convenience variable, such as $bpnum.
#pragma once

#include "base/error.h"

struct breakpoint;
struct interpreter;

// Reads one, and moves past it.
MUST_CHECK struct error *take_breakpoint(struct interpreter *interpreter, const char **text,
                                         struct breakpoint **breakpoint);

typedef void breakpoint_visitor(struct interpreter *interpreter, struct breakpoint *breakpoint, const void *context);

// Visits those of a list such as "1 3-5", up to the first that does not exist. A range may have gaps. The visitor may
// delete the breakpoint.
MUST_CHECK struct error *visit_breakpoints(struct interpreter *interpreter, const char *list, breakpoint_visitor *visit,
                                           const void *context);
// Gives whether there were any.
bool visit_breakpoint_range(struct interpreter *interpreter, unsigned long first, unsigned long last,
                            breakpoint_visitor *visit, const void *context);
