// Tells a scout which memory it may use: see struct scout_entry. Where the program has annotated an allocation, the
// entries cover only the parts that the held launch has a right to.
#pragma once

#include "base/text.h"
#include "device/real/scouting.h"
#include "scout/scout.h"

enum run_kind { DRY_RUN, REAL_RUN };

// The region that the slot's variable is, or that its parameter points into. It may be null.
const struct region *scout_region_of_slot(struct real_gpu *real, const struct scout_slot *slot);
struct scout_entry scout_entry_of_slot(struct real_gpu *real, const struct scout_slot *slot,
                                       const struct scout_pass *pass, enum run_kind kind);

// Appends a remote region's entries to the table, in order of address.
void scout_add_entries(const struct real_gpu *real, const struct region *region, enum run_kind kind,
                       struct text *table);
