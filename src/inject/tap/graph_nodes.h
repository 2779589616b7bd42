// Reads a graph from the driver, and runs one a node at a time so that its kernels can be held.
#pragma once

#include "base/memory.h"
#include "cuda/graphs.h"
#include "cuda/status.h"
#include "protocol/graph_step.h"

typedef VEC(CUgraphNode) node_handles;

// The caller frees the list.
node_handles graph_list_nodes(CUgraph graph);

// Gives a CUgraphNodeType, or UNKNOWN_NODE_TYPE if the driver does not say.
enum { UNKNOWN_NODE_TYPE = -1 };
int node_type(CUgraphNode node);

CUgraph node_child_graph(CUgraphNode node);

// `func` is the handle by which the program knows the kernel.
CUDA_KERNEL_NODE_PARAMS_v2 node_kernel(CUgraphNode node);

// Whether graph_run_by_nodes can run a node of this type.
bool node_type_is_runnable(int type);

// Submits each node to the one stream after its dependencies, which is an order that the graph allows. It stops at the
// first failure, or when a kernel has faulted. `launch` says which launch of which graph this is.
enum status graph_run_by_nodes(CUgraph graph, CUstream stream, const struct graph_step *launch);
