// The functions of CUDA's headers that an expression may call though the kernel's module has no code for them.
//
// A family's function gives a null result unless it knows the name, and the arguments fit.
#pragma once

#include "eval/tree.h"

// As build_call takes them, the name may have qualifiers. Arguments that stand for numbers count as those.
MUST_CHECK struct error *build_builtin(const struct node_builder *builder, const char *name, const node_t *arguments,
                                       size_t count, node_t *result);

// Whether the built-in function is exact, and no function of the user's can be meant, so that none need be looked for.
bool builtin_comes_first(const char *name);

// Fails for a function that needs other threads, such as __shfl_sync.
MUST_CHECK struct error *refuse_collective(const char *name);

// NAN or one of its kin, or null.
node_t standard_constant(const struct node_builder *builder, const char *name);

// numeric_limits<type>::name(), or null.
node_t numeric_limit(const struct node_builder *builder, const struct type *type, const char *name);
