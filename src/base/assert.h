// Checks of warpstep's own invariants. They stay on in every build, because a debugger that goes on from a broken
// invariant shows wrong values. Bad input and faults in the user's program are errors, and never assertions.
#pragma once

#include "base/memory.h"

_Noreturn void assertion_failed(const char *condition, const char *file, int line);

#define ASSERT(condition) (LIKELY(condition) ? (void)0 : assertion_failed(#condition, __FILE__, __LINE__))

// Marks a place that no valid state leads to, such as the end of a switch that covers every case.
#define UNREACHABLE() assertion_failed("this line is never reached", __FILE__, __LINE__)
