// What the agent calls around each launch on a real GPU, where a message would take too long. The tap defines these.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "inject/export.h"

// Gives the place of a word that is not zero while there is no breakpoint. Python reads it sooner than it makes a call.
EXPORT const uint32_t *warpstep_idle_flag(void);

// Gives zero while nothing can stop, and otherwise a number that changes whenever the breakpoints may have.
EXPORT uint64_t warpstep_stops_version(void);

// While this is on, the calling thread's launches go straight to the GPU. Gives the previous setting.
EXPORT bool warpstep_let_launches_pass(bool lets_pass);
