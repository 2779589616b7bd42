// The requests that take the session through the history of the whole run, and how the client is told that it is in the
// past.
//
// Each change of launch is a motion, whoever asked for it. So it ends the life of every item, and a "stopped" event
// follows it.
#pragma once

#include "dap/requests.h"

// `warpstep/goto` goes to a launch, to a node of an explanation, or back to the present.
request_handler on_goto;

// `warpstep/origin` goes back to the write that produced a value.
request_handler on_origin;

// `warpstep/history` says whether running the program again would give it a history, and `warpstep/rerun` does so.
request_handler on_history, on_rerun;

// Adds the past launch's number to the text under `key`, or makes that the text. The session must be in the past.
void say_in_past(struct server *server, json_t *object, const char *key);
