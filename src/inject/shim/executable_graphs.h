// Makes, launches and updates executable graphs.
#pragma once

#include "inject/shim/graphs.h"

// `flags` are CUgraphInstantiate_flags.
enum status graph_instantiate(struct shim_graph **result, const struct shim_graph *graph, uint64_t flags);

enum status graph_launch(struct shim_graph *executable, CUstream stream);

// Gives the executable graph the work of `graph`, if the two have the same shape.
enum status graph_update(struct shim_graph *executable, const struct shim_graph *graph,
                         CUgraphExecUpdateResult *result);
