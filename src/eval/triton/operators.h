// Operators as a Triton kernel means them. Between constants they are Python's. Otherwise they are Triton's, whose //
// and % round towards zero, and in which a constant takes the type of the other operand.
#pragma once

#include "eval/tree.h"

// OPERATION_DIVIDE is the true division of /.
MUST_CHECK struct error *build_triton_binary(const struct node_builder *builder, enum operation operation, node_t left,
                                             node_t right, node_t *result);
MUST_CHECK struct error *build_floor_division(const struct node_builder *builder, node_t left, node_t right,
                                              node_t *result);

// `sign` is one of + - ~.
MUST_CHECK struct error *build_triton_unary(const struct node_builder *builder, char sign, node_t operand,
                                            node_t *result);

// The node as a test, which is True or False.
MUST_CHECK struct error *build_triton_truth(const struct node_builder *builder, node_t node, node_t *result);

// A constant that is known by its text, such as None.
node_t make_text_constant(const struct node_builder *builder, const char *text);
bool is_text_constant(node_t node);
