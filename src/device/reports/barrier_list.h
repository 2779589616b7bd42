// Sums up a block's barriers, for the debugger's list of them and for the report of a deadlock.
#pragma once

#include "device/pipeline.h"
#include "device/reports/draft.h"

struct block;

void list_barriers(const struct draft *draft, const struct block *block, struct arena *arena,
                   barrier_summary_list *list);
