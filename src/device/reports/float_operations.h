// Words the operation that has made a NaN or an infinity.
#pragma once

#include "check/check.h"
#include "device/reports/draft.h"

// As in "-inf - -inf makes a NaN".
void add_float_operation(struct draft *draft, const struct suspicion *suspicion);
