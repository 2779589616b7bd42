// Tells the checks the order that a graph promises. Its nodes all run in the stream that it is launched in, one after
// another, so without this they would seem to be ordered.
//
// Each of these also says which node the work that this thread submits next belongs to.
#pragma once

#include "inject/shim/graphs.h"

// These come first and last in a launch. A launch follows the last one of the same graph, in whichever stream.
enum status graph_order_begin(const struct shim_graph *executable, CUstream stream);
void graph_order_end(const struct shim_graph *executable, CUstream stream);

// The node's work comes next. `parent` is the node that holds its graph, or null.
enum status graph_order_enter(const struct shim_node *node, const struct shim_node *parent, CUstream stream);
// All the nodes of a graph that the parent holds have been submitted, and the parent now follows them.
enum status graph_order_return(const struct shim_node *parent, const struct shim_graph *child, CUstream stream);
