// Finds what holds a variable's value at each instruction. liveness.c explains how.
#pragma once

#include "symbols/changes.h"

// What is true of a variable just before an instruction runs, on every path to it.
struct holding {
    uint32_t holder;    // NO_HOLDER if there is none. Then the next two may say why.
    unsigned lost_from; // The line of an assignment whose value is nowhere, or zero.
    bool is_unassigned; // Some path has no assignment.
    bool is_read_later; // The code has more use for this value, so no assignment can have been dropped since.
};

// Gives an element for each instruction, which the caller frees.
struct holding *find_holdings(const struct variable_evidence *evidence);
