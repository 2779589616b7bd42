// Asks the agent in a stopped Python program about its frames and values. python/warpstep/agent/questions.py lists the
// questions. None of this starts gdb.
#pragma once

#include <jansson.h>

#include "debugger/host/gdb_frame.h"

// These take over the question, and the caller owns the answer.
MUST_CHECK struct error *python_ask(struct debugger *debugger, pid_t pid, json_t *question, json_t **answer);
// Adds the frame to the question. It fails if the frame's thread has gone on.
MUST_CHECK struct error *python_ask_in_frame(struct debugger *debugger, const struct host_frame *frame,
                                             json_t *question, json_t **answer);

// Has the agent let go of all that it keeps for this stop. Call it before the program moves.
void python_leave_stop(struct debugger *debugger);
