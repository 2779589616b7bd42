// Decides which of gdb's stops the user hears of, and sets the program going again after the others.
#pragma once

#include <sys/types.h>

#include "debugger/stop.h"

struct debugger;

// Serves attach requests, deals with what gdb has to say, and leaves the host running. Gives true instead at a stop
// that the user should hear of.
bool host_attend(struct debugger *debugger, struct stop *stop);
// Makes the present a stop on the host. `pid` and `thread` are the system's numbers, and either may be zero for the
// current one. Gives false if gdb cannot stop there.
bool host_stop_here(struct debugger *debugger, pid_t pid, pid_t thread, struct stop *stop);
