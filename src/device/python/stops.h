// Tells the agent whether a kernel that it is about to launch could stop, before that has been compiled for debugging.
#pragma once

#include "device/python/requests.h"

// The request has the "kernel"'s name, and the "functions" that it is made of, each with a "name", a "file", a
// "first_line" and a "last_line". The reply has "could_stop".
agent_handler answer_could_stop;

// Answers whether anything at all could stop, for code of which nothing is known yet.
agent_handler answer_has_breakpoints;
