// Sets gdb's watchpoints. breakpoints.h then keeps them in step with the debugger's.
#pragma once

#include "debugger/breakpoints/breakpoint.h"

// Has gdb watch an expression of the selected frame, in the way that the breakpoint's kind says.
MUST_CHECK struct error *host_watch(struct debugger *debugger, struct breakpoint *breakpoint, const char *expression);
