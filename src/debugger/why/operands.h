// Finds the values that went into a statement, by going back from its result through its temporaries.
//
// The walk ends at a variable, at memory, at a constant, or at what another line computed. It passes through calls of
// libraries, and through shuffles, so an operand may be another thread's.
//
// Optimised code has no variables to end at, and a whole loop may be on one line. If a statement proves to be that
// large, it is *split*: only its last addition or the like is kept, and what had been added up before it becomes an
// operand. Folding then puts the loop together again, as it does a loop that has variables.
#pragma once

#include "debugger/why/state.h"

// The statement has its record, site, place and type, and gets its operands, terms and key.
MUST_CHECK struct error *find_operands(struct explanation *why, struct why_statement *statement, bool must_split);
