// Says where an operation is in the user's source, and which variables are in sight there.
#pragma once

#include "debugger/why/state.h"

// The node must have a call.
const struct why_site *site_of(struct explanation *why, const struct flow_node *node);

static inline const struct ptx_instruction *site_instruction(const struct why_site *site)
{
    return &site->function->body->instructions[site->instruction];
}

// Whether the instruction is in the real function that has the user's frame, and so can read its registers.
bool site_is_in_users_call(const struct why_site *site);

// The variables of the user's frame.
const struct variable *site_variables(struct explanation *why, const struct why_site *site, size_t *count);

// The variable of the user's frame that is in one of the instruction's registers just before it runs, or null.
const struct variable *site_register_variable(struct explanation *why, const struct why_site *site, uint32_t reg);
