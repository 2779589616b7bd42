// Finds the branches that chose a value. With -G, nvcc compiles ?: to a branch, and brings its two sides together
// through a join (ptx/joins.c).
#pragma once

#include "debugger/why/state.h"

// Whether the operation's result goes to where two paths meet, and not round to the next turn of a loop.
bool feeds_choice(const struct why_site *site);

// For an operation whose result goes to where two paths meet, gives the branch of the user's own that led to it. Its
// `call` is null if there is none.
MUST_CHECK struct error *find_deciding_branch(struct explanation *why, struct why_record *record,
                                              const struct flow_node *copy, struct flow_node *branch);
