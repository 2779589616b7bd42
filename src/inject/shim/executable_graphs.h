// Makes and launches executable graphs.
#pragma once

#include "inject/shim/graphs.h"

// Takes the flags from `parameters`, and leaves the outcome there.
enum status graph_instantiate_with(struct shim_graph **result, struct shim_graph *graph,
                                   CUDA_GRAPH_INSTANTIATE_PARAMS *parameters);

// `flags` are CUgraphInstantiate_flags.
enum status graph_instantiate(struct shim_graph **result, struct shim_graph *graph, uint64_t flags);

enum status graph_launch(struct shim_graph *executable, CUstream stream);
