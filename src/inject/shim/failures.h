// The names of errors, and the report that a call has failed.
#pragma once

#include "cuda/status.h"

struct driver_error {
    enum status status;
    const char *name;
    const char *meaning;
};

// Gives null for a status that the shim's driver calls never give.
const struct driver_error *find_driver_error(enum status status);

// Tells warpstep if the call has failed while the checks are on. Gives the status back.
enum status report_failure(const char *call, enum status status);
