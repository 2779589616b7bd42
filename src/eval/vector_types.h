// CUDA's vector types, such as float4, dim3 and __half2. An expression may use one that the module does not describe.
#pragma once

#include "eval/tree.h"

enum { MOST_COMPONENTS = 4 };

// Gives null unless the name is that of a vector type.
const struct type *vector_type_named(struct arena *arena, const char *name);

// The same, or one of the typedefs that CUDA's headers have for numbers, such as `half`.
const struct type *cuda_type_named(struct arena *arena, const char *name);

// The components' type, or null unless it is a vector type.
const struct type *vector_element_type(const struct type *type, size_t *count);

// Converts the components, which are numbers, and puts them together. There is one for each that the type has.
node_t make_vector(const struct node_builder *builder, const struct type *type, const node_t *components);

node_t vector_component(const struct node_builder *builder, node_t vector, size_t index);
