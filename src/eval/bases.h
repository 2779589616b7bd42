// Where base classes lie within an object.
#pragma once

#include "eval/tree.h"

// Searches of base classes stop here, since damaged debug information could make a class its own base.
enum { DEEPEST_BASE = 64 };

// Gives NODE_ABSENT if the base's place cannot be found.
node_t virtual_base_node(const struct node_builder *builder, node_t object, const struct member *base);

// The address that a cast of `pointer` to the pointer type `type` gives. It differs from the pointer's own if one of
// the two classes is a base of the other.
node_t adjust_class_pointer(const struct node_builder *builder, const struct type *type, node_t pointer);
