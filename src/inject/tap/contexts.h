// The program's contexts. The tap numbers them as it meets them, and to the device each number is one GPU.
#pragma once

#include "cuda/abi.h"
#include "cuda/status.h"
#include "protocol/launch.h"

enum { MOST_CONTEXTS = MOST_GPUS, NO_CONTEXT = MOST_CONTEXTS };

// Gives NO_CONTEXT if no context is current, or there are too many. If `handle` is not null it receives the current
// context in any case.
unsigned current_context_number(CUcontext *handle);

// It takes no lock, so the helper thread may call it.
CUcontext context_handle(uint64_t number);

// Makes the context current, unless it has been destroyed or reset.
enum status context_enter(uint64_t number);
