// The rest of the driver API. Each call is exported, so that a program which only mentions one still starts, and one
// which makes the call is told its name and line.
#pragma once

#include "inject/shim/calls.h"

// Gives a function that stops the program by that name, or null if no such call is refused.
any_function *find_refused_call(const char *name);
