// Words what a kernel's synchronisation lacks.
#pragma once

#include "check/check.h"
#include "device/reports/draft.h"

// Gives "read" or "write", or "use" for that of an mbarrier.
const char *noun_for_other_access(const struct suspicion *race);

// Ends a sentence about a race with what would have ordered it.
void add_missing_order(struct draft *draft, const struct suspicion *suspicion);

// Adds what is at an address of shared memory, as in "an mbarrier, s.full[1],".
void add_shared_place(struct draft *draft, const char *what, uint64_t address);

// These word the symptoms about mbarriers, and those about blocks that may not be running.
void add_unfit_mbarrier(struct draft *draft, const struct suspicion *suspicion);
void add_absent_block(struct draft *draft, const struct suspicion *suspicion);
