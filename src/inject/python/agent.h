// What the agent in a Python program calls, through ctypes, to reach warpstep. The shim and the tap each define it.
#pragma once

#include "inject/export.h"

// Sends a request as protocol/python.h describes, and gives the reply, which the caller frees. It is null in a process
// that warpstep does not follow.
EXPORT char *warpstep_ask(const char *question);
