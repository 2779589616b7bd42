// Host functions in streams. As with a real driver, one thread of the shim's own runs them all, one at a time.
#pragma once

#include "inject/shim/work.h"

// Starts that thread if need be. `*token` goes in the request, and warpstep hands it to the thread in the call's turn.
enum status host_call_prepare(const struct stream_host_call *call, uint64_t *token);

// A forked child calls this, since the thread does not exist there.
void host_calls_forget_thread(void);
