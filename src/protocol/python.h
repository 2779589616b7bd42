// How warpstep gets into a Python interpreter, and hears from there.
//
// The *agent* is the part of warpstep's Python package that runs inside the program (python/warpstep/agent). The shim
// or the tap starts it. Its requests are JSON objects whose "request" member names one of those in
// device/python/requests.c, and so are the replies. A reply that has an "error" member has nothing else.
#pragma once

// The environment variable that names the file which starts the agent.
#define AGENT_VARIABLE "WARPSTEP_AGENT"

// The one that says what the program is being run for: "run", "check" or "debug".
#define PURPOSE_VARIABLE "WARPSTEP_PURPOSE"
