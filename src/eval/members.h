// The members of a struct and the elements of an array, wherever the whole is kept: in memory, in a register, or in
// bytes of warpstep's own.
#pragma once

#include "eval/tree.h"

// A reference member is not followed.
node_t member_node(const struct node_builder *builder, node_t object, const struct member *member);
node_t element_node(const struct node_builder *builder, node_t array, uint64_t index);

// Finds the first member that has the name, and follows it if it is a reference. Gives null if there is none, having
// offered the names that it met to `suggestion`.
node_t find_member(const struct node_builder *builder, node_t object, const char *name, struct suggestion *suggestion);

// The same for a name that a user typed, which may be as in Base::x. A member that is ambiguous is absent.
node_t find_named_member(const struct node_builder *builder, node_t object, const char *name,
                         struct suggestion *suggestion);
