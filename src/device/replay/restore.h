// Rebuilds a process from a capture. The file may be damaged or made by hand, so nothing in it is trusted.
#pragma once

#include "capture/capture.h"
#include "engine/memory_map.h"
#include "ptx/module.h"

struct client;
struct process;

// Gives the client's new process the capture's memory, textures and code, and submits the launch as that client.
MUST_CHECK struct error *restore_capture(struct client *client, const struct capture *capture);

// Gives the restored memory that belongs to a variable, or null. It is for use while the code is being loaded.
struct region *restore_find_variable(struct process *process, const struct capture *capture,
                                     const struct ptx_variable *variable);
