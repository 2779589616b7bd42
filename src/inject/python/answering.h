// The thread that puts a debugger's questions to the agent (protocol/python_questions.h).
#pragma once

#include <stdbool.h>

#include "inject/export.h"
#include "inject/link.h"

// Starts the thread, unless the process has it already. Gives whether it has taken over the link.
bool answering_thread_start(const struct link *link);

// warpstep serves no CUDA call while the program is stopped, so the answering thread must make none. This gives true in
// that thread, and the caller then fails the call.
bool answering_thread_refuses_call(void);
bool is_answering_thread(void);

// How many calls have been refused so far. The agent asks, since a library may hide the failure or reword it.
EXPORT unsigned warpstep_count_refused_calls(void);
