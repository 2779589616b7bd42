// The thread that puts a debugger's questions to the agent (protocol/python_questions.h).
#pragma once

#include <stdbool.h>

#include "inject/export.h"
#include "inject/link.h"

// Starts the thread, unless the process has it already. Gives whether it has taken over the link.
bool answering_thread_start(const struct link *link);

bool is_answering_thread(void);

// warpstep serves no request while the program is stopped, so the answering thread must make none. This gives true in
// that thread, and the caller then fails.
bool answering_thread_refuses_request(void);
// The same for a CUDA call, unless it only asks about something or chooses the thread's own device.
bool answering_thread_refuses_call(const char *name);

// How many calls have been refused so far. The agent asks, since a library may hide the failure or reword it.
EXPORT unsigned warpstep_count_refused_calls(void);
