// Finds the breakpoints that are at a place, however each was spelt.
#pragma once

#include "debugger/breakpoints/breakpoint.h"

typedef VEC(struct breakpoint *) breakpoint_list;

// Appends them in the order of their numbers. An empty place is the selected frame's line.
MUST_CHECK struct error *debugger_breakpoints_at(struct debugger *debugger, const char *place, breakpoint_list *found);
