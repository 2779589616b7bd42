// compute-sanitizer's regular expressions are ECMAScript's, and the C library's are POSIX's extended ones.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Adds a POSIX expression that matches the same names to `result`. It refuses what POSIX cannot express.
MUST_CHECK struct error *regex_to_posix(const char *expression, struct text *result);
