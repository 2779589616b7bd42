// Tells the code of the source's statements from the code with which the compiler joins them. joins.c explains.
#pragma once

#include "ptx/module.h"

// For a function that was built with -G. Sets each instruction's `role`, and corrects its `location`.
void ptx_mark_joins(struct ptx_body *body, struct arena *arena);
