// Which lines of a source file a breakpoint could be on.
#pragma once

#include "base/memory.h"

struct debugger;

typedef VEC(unsigned) line_list;

// Lists, in order, the lines from `first` to `last` that have device or host code of their own.
void debugger_lines_with_code(struct debugger *debugger, const char *file, unsigned first, unsigned last,
                              line_list *lines);
