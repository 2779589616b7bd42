// C++'s built-in operators and casts, with their rules for types. Overloaded operators are in calls.h.
#pragma once

#include "eval/tree.h"

// An error whose message has the type's name in the middle.
MUST_CHECK struct error *type_error(const char *before, const struct type *type, const char *after);

// `sign` is one of + - ! ~ * &.
MUST_CHECK struct error *build_unary(const struct node_builder *builder, char sign, node_t operand, node_t *result);
MUST_CHECK struct error *build_binary(const struct node_builder *builder, enum operation operation, node_t left,
                                      node_t right, node_t *result);
MUST_CHECK struct error *build_index(const struct node_builder *builder, node_t array, node_t index, node_t *result);
MUST_CHECK struct error *build_cast(const struct node_builder *builder, const struct type *type, node_t operand,
                                    node_t *result);

// test ? yes : no
MUST_CHECK struct error *build_choice(const struct node_builder *builder, node_t test, node_t yes, node_t no,
                                      node_t *result);
