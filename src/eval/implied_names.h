// Names that the source uses as variables, but that the debug information has only as members: the members of `this`,
// a lambda's captures, and structured bindings.
//
// In a lambda, `this` is the one that it captured, and its own object is __closure. If it captured none, `this` is its
// own object.
#pragma once

#include "eval/tree.h"

// These give null if there is no such thing. The names that were met are offered to `suggestion`.
node_t find_captured_this(const struct node_builder *builder);
node_t find_implied_member(const struct node_builder *builder, const char *name, struct suggestion *suggestion);

// For a variable that only the source tells of.
node_t find_structured_binding(const struct node_builder *builder, const struct variable *variable);

// `member` was reached through `pointer`. If that is a captured `this` which points to host memory, the result is
// absent and says so.
node_t explain_host_this(const struct node_builder *builder, node_t pointer, node_t member, const char *name);

struct captured_value {
    const char *name;
    const struct expression *expression;
};

typedef VEC(struct captured_value) capture_list;

// Appends what the environment's routine has captured, if it is a lambda.
void list_captures(const struct environment *environment, struct arena *arena, capture_list *captures);
