// The children of a value that has a presenter: its named parts, then its members as "[Raw View]", and its elements.
#pragma once

#include "debugger/value.h"

struct value_shape presented_shape(const struct value *value, struct subject subject, struct arena *arena);
void presented_members(const struct value *value, struct subject subject, struct arena *arena, value_list *list);
void presented_elements(const struct value *value, struct subject subject, uint64_t first, uint64_t count,
                        struct arena *arena, value_list *list);
