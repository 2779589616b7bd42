// The last step of lowering: writes out the ops that will run, with slots in place of values and ops in place of
// labels.
#pragma once

#include "engine/lowering/lowering.h"

// Fills in the code's ops and its tables. The slots must have been chosen.
void lay_out_ops(struct lowering *lowering);
