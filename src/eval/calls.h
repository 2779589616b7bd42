// Calls in expressions: of the program's own device functions, and of those that are built in, such as sqrtf.
//
// At a stop, a call is made while the expression is compiled, and so only once, however often its result is then looked
// at. In a condition there is no thread yet, so the call becomes a NODE_CALL and is made at each evaluation.
#pragma once

#include "eval/tree.h"

// `object` is null unless a member function is meant. There are fewer than MOST_ARGUMENTS arguments.
MUST_CHECK struct error *build_call(const struct node_builder *builder, const char *name, node_t object,
                                    const node_t *arguments, size_t count, node_t *result);

// Calls one of CUDA's own functions, such as expf, which have no debug information. The arguments have its parameters'
// types already, and `type` is its result's. The result is null unless the kernel's module has the function.
MUST_CHECK struct error *build_library_call(const struct node_builder *builder, const char *symbol,
                                            const struct type *type, const node_t *arguments, size_t count,
                                            node_t *result);

// For an operator with a struct among its operands. `right` is null if the operator is unary.
MUST_CHECK struct error *build_operator_call(const struct node_builder *builder, const char *sign, node_t left,
                                             node_t right, node_t *result);

// Makes the call of a NODE_CALL. `bytes` has room for the node's type. Gives null, or why the call failed.
const char *perform_call(node_t node, struct subject subject, void *bytes);

// The function of a NODE_CALL, as the user named it.
const char *called_name(node_t node);

// The device function that a pointer in the thread's kernel points to, or null.
const struct ptx_function *function_at_address(struct thread thread, uint64_t address);
