// What `origin` does on a real GPU whose run keeps no history.
#pragma once

#include "base/error.h"

struct interpreter;

// `origin/rerun EXPRESSION`.
MUST_CHECK struct error *origin_by_rerun(struct interpreter *interpreter, const char *expression);

// Takes over the error of `origin/all`. If running again would help, a user at a terminal is asked whether to, and
// anyone else is told the command.
MUST_CHECK struct error *offer_rerun(struct interpreter *interpreter, const char *expression, struct error *error);
