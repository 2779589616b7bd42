// Changes to an executable graph. Its shape never changes, so its nodes stay the copies of those that it was made from.
#pragma once

#include "inject/shim/graphs.h"

// Gives the executable graph the work of `graph`, if the two have the same shape.
enum status graph_update(struct shim_graph *executable, const struct shim_graph *graph,
                         CUgraphExecUpdateResultInfo *outcome);

// These change the copy of `node` that the executable graph has.
enum status graph_update_work(struct shim_graph *executable, const struct shim_node *node, struct work_item work);
enum status graph_update_child(struct shim_graph *executable, const struct shim_node *node,
                               const struct shim_graph *child);
