// What the files that define calls for a graph's nodes share.
#pragma once

#include "inject/shim/graphs.h"

// The parameters with which every call that adds a node begins: the result, the graph, and the dependencies.
#define NODE_PLACE struct shim_node **node, struct shim_graph *graph, struct shim_node *const *after, size_t count

// Defines the three calls that each kind of node with parameters has: to add one, to change it in a graph, and to
// change it in an executable graph. DEFINE is a macro that takes a call's name without "cuda" or "cu". `make_work`
// turns the parameters into a work_item.
#define NODE_CALLS(DEFINE, kind, suffix, parameters_type, make_work) \
    DEFINE(GraphAdd##kind##Node##suffix, (NODE_PLACE, const parameters_type *parameters), \
           (node, graph, after, count, parameters)) \
    { \
        struct work_item work; \
        CHECK(make_work(parameters, &work)); \
        return graph_add(graph, after, count, work, node); \
    } \
    DEFINE(Graph##kind##NodeSetParams##suffix, (struct shim_node * node, const parameters_type *parameters), \
           (node, parameters)) \
    { \
        struct work_item work; \
        CHECK(make_work(parameters, &work)); \
        return node_set_work(node, work); \
    } \
    DEFINE(GraphExec##kind##NodeSetParams##suffix, \
           (struct shim_graph * graph, struct shim_node * node, const parameters_type *parameters), \
           (graph, node, parameters)) \
    { \
        struct work_item work; \
        CHECK(make_work(parameters, &work)); \
        return node_set_work(graph_find_copy(graph, node), work); \
    }

#define IN_RUNTIME(name, parameters, arguments) RUNTIME(cuda##name, parameters, arguments)
#define IN_DRIVER(name, parameters, arguments) DRIVER_NO_CONTEXT(cu##name, parameters, arguments)
#define IN_BOTH_APIS(name, parameters, arguments) BOTH_APIS(cuda##name, cu##name, parameters, arguments)

enum status add_described_node(NODE_PLACE, cudaGraphNodeParams *description);
