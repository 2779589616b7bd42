// The report that a call has failed.
#pragma once

#include "cuda/status.h"

// Puts a failure in the program's error log, and tells warpstep if the checks are on. Gives the status back.
enum status report_failure(const char *call, enum status status);
