// Words the races between a wgmma and other instructions over its registers, and says what would have ordered them.
#pragma once

#include "check/check.h"
#include "device/reports/draft.h"

// These are for the symptoms of the same names.
void add_register_in_flight(struct draft *draft, const struct suspicion *suspicion);
void add_unfenced_register(struct draft *draft, const struct suspicion *suspicion);
