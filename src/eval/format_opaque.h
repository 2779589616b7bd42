// Shows what is in the objects that only a GPU looks into, whose bytes would tell the user nothing.
#pragma once

#include "eval/expression.h"

// Gives false, having added nothing, unless the value is such an object.
bool format_opaque_object(const struct expression *expression, struct subject subject, struct text *text);
