// Cooperative groups.
#pragma once

#include "eval/presentation.h"

extern const struct presenter group_presenter;

// this_thread_block(), this_grid() or this_cluster(), with any qualifiers. Gives null for another name.
node_t current_group(const struct node_builder *builder, const char *name);
