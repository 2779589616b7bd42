// Which lines of a source file a breakpoint could be on.
#pragma once

#include "debugger/debugger.h"

typedef VEC(unsigned) line_list;

// Those from `first` to `last` that have device or host code of their own, in order.
void debugger_lines_with_code(struct debugger *debugger, const char *file, unsigned first, unsigned last,
                              line_list *lines);
