// Words a kernel's use of device memory that its GPU has not been given access to.
#pragma once

#include "check/check.h"
#include "device/reports/draft.h"

// The suspicion is a SYMPTOM_NO_ACCESS.
void add_missing_access(struct draft *draft, const struct suspicion *suspicion);
