// Shows what is in the objects that only a GPU looks into, whose bytes would tell the user nothing.
#pragma once

#include "cuda/tensor_map.h"
#include "eval/expression.h"

// Gives false, having added nothing, unless the value is such an object.
bool format_opaque_object(const struct expression *expression, struct subject subject, struct text *text);

// Shows the fields, and then why no copy could use the map, if that is so.
void format_tensor_map(const CUtensorMap *bytes, struct text *text);
