// Words a stopped thread's access to memory, for faults and for the checkers' suspicions alike.
#pragma once

#include "device/reports/element_names.h"

// As in "write to table[7]" or, with no name for it, "write of 4 bytes at 0x...". Gives whether it has a name.
bool add_access(struct draft *draft, enum access_kind kind, struct accessed_element element);

// Words the whole of a bad access, and sets the kind of the finding.
void add_bad_access(struct draft *draft, const struct fault *fault);
