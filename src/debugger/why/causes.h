// Says which operation of a statement made a NaN or an infinity out of better values.
#pragma once

#include "check/finite.h"
#include "debugger/why/state.h"

// As in "0 / 0 makes a NaN". `class` is that of the statement's result, which is worse than each of its operands.
MUST_CHECK struct error *describe_cause(struct explanation *why, const struct why_statement *statement,
                                        enum float_class class, const char **cause);
