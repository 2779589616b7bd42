// Evaluates the test of an #if, which may depend on macros that nothing is known of.
#pragma once

#include "symbols/source/macros.h"

enum truth { TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN };

// If the answer is unknown, `flag` gets a macro that it depends on, or null.
enum truth test_condition(struct lexeme_range condition, struct macro_view view, struct arena *arena,
                          const char **flag);

// The same for "defined(name)".
enum truth test_defined(const struct lexeme *name, struct macro_view view, struct arena *arena, const char **flag);
