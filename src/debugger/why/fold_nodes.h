// The children of a fold: the members that stand out, and one node for the rest of each group.
#pragma once

#include "debugger/why/nodes.h"

MUST_CHECK struct error *list_fold(struct explanation *why, const struct why_fold *fold, tree_node_list *children);

// For a node that shows members. If they are many, its children are ranges of them.
MUST_CHECK struct error *list_members(struct explanation *why, const struct tree_node *node, tree_node_list *children);
