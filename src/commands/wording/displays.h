// Shows the expressions that the user wants to see at each stop.
#pragma once

#include "base/error.h"

struct interpreter;

// The text may start with a format such as "/x". It fails if the expression has no meaning in the selected frame.
MUST_CHECK struct error *print_display(struct interpreter *interpreter, unsigned number, const char *text);

// Those that have no meaning in the selected frame are left out.
void print_displays(struct interpreter *interpreter);
