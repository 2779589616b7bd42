// What the files that define calls for a graph's nodes share.
#pragma once

#include "inject/shim/graph_updates.h"
#include "inject/shim/kernels.h"

// The parameters with which every call that adds a node begins: the result, the graph, and the dependencies.
#define NODE_PLACE struct shim_node **node, struct shim_graph *graph, struct shim_node *const *after, size_t count
#define GIVEN_PLACE ((struct node_place){node, graph, {after, NULL, count}})

// The same, for the calls that have data for each edge.
#define NODE_PLACE_WITH_DATA \
    struct shim_node **node, struct shim_graph *graph, struct shim_node *const *after, const CUgraphEdgeData *data, \
        size_t count
#define GIVEN_PLACE_WITH_DATA ((struct node_place){node, graph, {after, data, count}})

// Defines the three calls that each kind of node with parameters has: to add one, to change it in a graph, and to
// change it in an executable graph. DEFINE is a macro that takes a call's name without "cuda" or "cu". `make_work`
// turns the parameters into a work_item.
#define NODE_CALLS(DEFINE, kind, suffix, parameters_type, make_work) \
    NODE_CALLS_NAMED(DEFINE, kind, Params, suffix, const parameters_type, make_work)

// `what` is the word after "Set" in the calls' names.
#define NODE_CALLS_NAMED(DEFINE, kind, what, suffix, parameters_type, make_work) \
    DEFINE(GraphAdd##kind##Node##suffix, (NODE_PLACE, parameters_type * parameters), \
           (node, graph, after, count, parameters)) \
    { \
        struct work_item work; \
        CHECK(make_work(parameters, &work)); \
        return graph_add(GIVEN_PLACE, work); \
    } \
    DEFINE(Graph##kind##NodeSet##what##suffix, (struct shim_node * node, parameters_type * parameters), \
           (node, parameters)) \
    { \
        struct work_item work; \
        CHECK(make_work(parameters, &work)); \
        return node_set_work(node, work); \
    } \
    DEFINE(GraphExec##kind##NodeSet##what##suffix, \
           (struct shim_graph * graph, struct shim_node * node, parameters_type * parameters), \
           (graph, node, parameters)) \
    { \
        struct work_item work; \
        CHECK(make_work(parameters, &work)); \
        return graph_update_work(graph, node, work); \
    }

#define IN_RUNTIME(name, parameters, arguments) RUNTIME(cuda##name, parameters, arguments)
#define IN_DRIVER(name, parameters, arguments) DRIVER_NO_CONTEXT(cu##name, parameters, arguments)
#define IN_BOTH_APIS(name, parameters, arguments) BOTH_APIS(cuda##name, cu##name, parameters, arguments)

// Makes the work for a description of any kind of node that is no more than its work. Each API has such a function.
typedef enum status work_maker(const cudaGraphNodeParams *description, struct work_item *work);
work_maker make_described_work;

// Makes the work of a kernel node, which has the default attributes.
enum status make_kernel_node_work(const struct launch_description *launch, struct work_item *work);

// The driver's descriptions differ from the runtime's only where `make_work` reads them.
enum status add_described_node(struct node_place place, cudaGraphNodeParams *description, work_maker *make_work);

// With an executable graph, this changes its copy of the node.
enum status set_described_node(struct shim_graph *executable, struct shim_node *node,
                               const cudaGraphNodeParams *description, work_maker *make_work);
