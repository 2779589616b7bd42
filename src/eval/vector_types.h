// Values of CUDA's vector types.
#pragma once

#include "eval/tree.h"
#include "symbols/vectors.h"

// Converts the components, which are numbers, and puts them together. There is one for each that the type has.
node_t make_vector(const struct node_builder *builder, const struct type *type, const node_t *components);

node_t vector_component(const struct node_builder *builder, node_t vector, size_t index);
