// The presenters of the types that Natvis files describe.
#pragma once

#include "eval/presentation.h"

extern const struct presenter user_natvis_presenter, builtin_natvis_presenter;

// The node as the named view of its description shows it. A node with no such description is given back.
node_t natvis_in_view(const struct node_builder *builder, node_t node, const char *view);
