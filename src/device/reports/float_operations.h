// Words the operation that has made a NaN or an infinity.
#pragma once

#include "check/check.h"
#include "device/reports/draft.h"

// As in "-inf - -inf makes a NaN".
void describe_float_operation(struct text *text, const struct float_culprit *operation, bool makes_nan);
void add_float_operation(struct draft *draft, const struct suspicion *suspicion);
