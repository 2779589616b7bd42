// Serves the program's annotations of its memory (protocol/annotations.h), and applies them to its work.
#pragma once

#include "device/clients.h"
#include "engine/permissions.h"

struct work;

// Carries out a REQUEST_ANNOTATE, files any findings about it, and gives the reply's handle.
uint64_t annotations_serve(struct client *client);

// Gives the rules for a launch whose turn has come.
struct launch_rules annotations_rules_for(const struct work *work);

// Files a finding if a copy or a fill that is being submitted leaves its region, or has none.
void annotations_check_transfer(struct process *process, const struct request *request);
