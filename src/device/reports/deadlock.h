// Words a deadlock, by saying where each of a block's threads waits.
#pragma once

#include "device/reports/draft.h"

// The block is that of the draft's thread.
void add_deadlock(struct draft *draft, const struct fault *fault);
