// Sorts the last writes of a comparison's numbers into groups. It is for writers.c.
#pragma once

#include "debugger/compare/writers.h"

// The summary's `differing` and `agreeing` say how many writes there are. Those of the differing numbers come first.
void group_writes(struct debugger *debugger, const struct last_write *writes, struct arena *arena,
                  struct writer_summary *summary);
