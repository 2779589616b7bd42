// Turns what the user typed into the root of a tree.
//
// A variable or an element is a value with a history. A small struct or array has one for each of its numbers, and an
// expression that computes something has one for each value that it reads.
#pragma once

#include "debugger/why/nodes.h"

// The expression is one of the selected frame. The root is open.
MUST_CHECK struct error *make_root(struct explanation *why, const char *expression, struct tree_node **root);
