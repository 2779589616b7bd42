// Finds a place's sites in a marked Triton kernel. They are its marks, and no other instruction.
#pragma once

#include "doctor/line_runs.h"

// Both give false, and add nothing, unless the unit has a marked kernel. `file` may be null for a function.
bool search_marked_line(struct symbols *unit, const char *file, unsigned line, scope_list *sites);
bool search_marked_function(struct symbols *unit, const char *file, const char *name, scope_list *sites);
