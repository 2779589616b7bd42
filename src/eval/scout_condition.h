// Conditions as PTX, for the scout to test on a real GPU.
#pragma once

#include "eval/expression.h"

struct scout_writer;

// Writes code that branches to the hit label if the condition holds or cannot be evaluated. A null condition always
// holds. Gives false if the condition has no form in PTX, and then the scout drops whatever was written.
bool condition_write_test(const struct expression *condition, struct scout_writer *writer);
