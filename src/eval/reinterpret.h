// Looks at the bytes of a value as another type, wherever the value is kept.
//
// A value in a register has no address, but *(float *)&bits still has a meaning. So & gives a NODE_NO_ADDRESS, which
// casts and pointer arithmetic treat as any pointer, and * turns the result back into a part of the value.
#pragma once

#include "eval/tree.h"

// The bytes at `offset`, which must lie within the value. The part can be assigned to if the value can.
node_t part_of_value(const struct node_builder *builder, node_t value, const struct type *type, uint64_t offset);

// std::bit_cast.
MUST_CHECK struct error *build_bit_cast(const struct node_builder *builder, const struct type *type, node_t value,
                                        node_t *result);

// *pointer, for a pointer that has `lacks_address`.
MUST_CHECK struct error *build_pointee_without_address(const struct node_builder *builder, node_t pointer,
                                                       node_t *result);

// Fails if the expression needs the address of a value that has none.
MUST_CHECK struct error *require_addresses(node_t node);
