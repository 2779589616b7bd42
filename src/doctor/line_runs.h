// Finds where each run of a source line begins in optimised code.
//
// There a line's instructions, with those of the calls that are inlined in it, are not in one piece. They may have
// branches and loops of their own, other lines' instructions may lie among them, and unrolling makes several copies. A
// breakpoint must stop once for each copy, and not once for each piece.
#pragma once

#include "symbols/scope.h"

typedef VEC(struct scope) scope_list;

// Takes every instruction that a line has in one function, each with the routine in which it is on that line. Appends
// those at which the line starts to run.
void find_line_starts(const scope_list *instructions, scope_list *starts);
