// Makes the debugger's breakpoint or watchpoint for one that the client has asked for.
#pragma once

#include "dap/breakpoints.h"

// There must be a debugger. On success, this sets the requested breakpoint's `number` and `hits_between_stops`.
MUST_CHECK struct error *breakpoint_set_up(struct server *server, struct requested_breakpoint *requested);
