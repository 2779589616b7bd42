// Finds out whether a statement feeds later runs of itself, as `sum += a[k]` does, and by way of which others.
#pragma once

#include "debugger/why/state.h"

// Both maps are sets. They are empty if no cycle was found.
struct why_cycle {
    struct number_map keys;     // Of the statements on it.
    struct number_map carriers; // The sites that read a value on it.
};

MUST_CHECK struct error *find_cycle(struct explanation *why, struct why_statement *statement, struct why_cycle *cycle);
void cycle_release(struct why_cycle *cycle);
