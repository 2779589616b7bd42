// Serves the agent in a Python program (protocol/python.h).
#pragma once

#include <jansson.h>

#include "device/clients.h"

// A handler adds its answer's members to `reply`.
typedef struct error *agent_handler(struct process *process, const json_t *request, json_t *reply);

// The request_handler of REQUEST_FROM_AGENT.
enum status request_from_agent(struct client *client, struct reply *reply);
