// PTX's special registers in expressions, such as %laneid and %tid.x.
#pragma once

#include "eval/tree.h"

// `name` has neither the % nor an axis. One that has axes gives a uint3. Gives null if there is no such register.
node_t special_register_node(const struct node_builder *builder, const char *name);
