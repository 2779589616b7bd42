// The commands that say what a core dump holds.
#pragma once

#include "base/error.h"

struct interpreter;

// `info cuda`, while the stop is a core dump.
MUST_CHECK struct error *info_cuda_in_dump(struct interpreter *interpreter, const char *argument);
