// What the names in an expression stand for. An error suggests a name that is spelt nearly alike, if there is one.
#pragma once

#include "eval/tree.h"

// A variable, a template parameter, a capture, a member of `this`, an enumerator, or a name of CUDA's own such as
// threadIdx. On failure the result is null, and the error is ERROR_UNKNOWN_NAME unless something has the name.
MUST_CHECK struct error *build_name(const struct node_builder *builder, const char *name, node_t *result);

// Whether the name is that of a value of the program's, which hides any type or template of that name.
bool names_value(const struct node_builder *builder, const char *name);

// A PTX register. `name` has no leading %.
MUST_CHECK struct error *build_register(const struct node_builder *builder, const char *name, node_t *result);

// As in gdb, `object` may be a struct or a pointer to one, whether the user wrote . or ->.
MUST_CHECK struct error *build_member(const struct node_builder *builder, node_t object, const char *name,
                                      node_t *result);

// A variable that has no value at the instruction gives NODE_ABSENT.
node_t variable_node(const struct node_builder *builder, const struct variable *variable);
