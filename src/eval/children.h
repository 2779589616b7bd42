// The parts of a value, for front ends that show values as trees or tables. A part is made only when it is asked for,
// since an array may have a billion.
#pragma once

#include "eval/presentation.h"

// The children are a struct's members, an array's elements, or what a pointer points to.
uint64_t expression_child_count(const struct expression *expression);
const struct expression *expression_child(const struct expression *expression, uint64_t index, struct arena *arena,
                                          const char **name);

// An array as it is, or a pointer as all the elements from there to the end of its object. Null for anything else.
const struct expression *expression_elements(const struct expression *expression, struct subject subject,
                                             struct arena *arena);

// Appends a struct's named parts: those that its presenter gives or, if that has neither parts nor elements, its
// members.
MUST_CHECK struct error *list_parts(const struct node_builder *builder, node_t object, part_list *parts);
