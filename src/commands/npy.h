// `dump npy`, which writes an array for NumPy.
#pragma once

#include "base/error.h"

struct interpreter;

// The argument is "FILE EXPRESSION [[ROWS] COLUMNS]".
MUST_CHECK struct error *dump_npy(struct interpreter *interpreter, const char *argument);
