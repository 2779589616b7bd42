// Conditions as PTX, for the scout to test on a real GPU.
#pragma once

#include "eval/eval.h"
#include "scout/scout.h"

// Writes code that branches to the hit label if the condition holds or cannot be evaluated. A null one always holds.
// Gives false if it has no form in PTX.
bool condition_write_test(const struct expression *condition, struct scout_writer *writer);
