// Arithmetic on indices, as nodes of type long. What is constant is worked out at once, so that an element at a fixed
// place can be found even in a value that is in no memory.
#pragma once

#include "eval/tree.h"

node_t index_constant(const struct node_builder *builder, int64_t number);

// The operands may be integers of any type.
node_t index_operation(const struct node_builder *builder, enum operation operation, node_t left, node_t right);

static inline node_t index_with(const struct node_builder *builder, node_t left, enum operation operation,
                                int64_t right)
{
    return index_operation(builder, operation, left, index_constant(builder, right));
}

// Gives an error unless the node is an integer, or stands for one.
MUST_CHECK struct error *index_of(const struct node_builder *builder, node_t node, node_t *index);

// The index itself, or a node that cannot be evaluated where the index is not below the limit.
node_t index_below(const struct node_builder *builder, node_t index, int64_t limit);
