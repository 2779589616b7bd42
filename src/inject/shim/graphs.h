// Graphs, which exist only in the shim. An executable graph is a copy with an order that its dependencies allow, and
// launching it submits its nodes to one stream, one after another.
//
// A graph owns its nodes, and a node its work and its child graphs. As in CUDA, a graph is for one thread at a time.
#pragma once

#include "inject/shim/edges.h"
#include "inject/shim/user_objects.h"

// A condition is a word of device memory, which kernels set and conditional nodes read. Its address is its handle.
struct graph_condition {
    void *word;
    unsigned initial_value;
};

struct shim_node {
    struct shim_graph *graph;
    CUgraphNodeType type;
    unsigned id;       // It is unique in its graph.
    uint64_t original; // The unique id of the node that this one was copied from, or zero.
    struct edge_list dependencies;
    bool is_disabled;

    struct work_item work;
    VEC(void *) argument_pointers;     // Those of a kernel, once the program has asked for them.
    VEC(struct shim_graph *) children; // One for a child graph, or the bodies of a conditional node.

    // A conditional node has these.
    void *condition;
    CUgraphConditionalNodeType condition_type;
};

struct shim_graph {
    unsigned id;
    node_list nodes; // In the order that they were added.
    unsigned next_node_id;
    VEC(struct graph_condition) conditions; // Those that are reset at each launch.
    share_list objects;

    bool is_child;    // A node owns it.
    bool is_captured; // A capture is adding to it.

    // A graph with memory nodes can have only one executable graph at a time. Each then points to the other.
    struct shim_graph *partner;

    // An executable graph has these, and its children have the order.
    bool is_executable;
    uint64_t launch_event; // For the checks: the id of an event that each launch waits for, and then records.
    uint64_t flags;        // They are CUgraphInstantiate_flags.
    node_list order;
    uint32_t number; // As in struct graph_step.
    uint64_t launch_count;
};

// Where a new node is to go.
struct node_place {
    struct shim_node **result;
    struct shim_graph *graph;
    struct edge_span after;
};

// These say whether the handle is a graph of that sort.
bool is_plain_graph(const struct shim_graph *graph);
bool is_executable_graph(const struct shim_graph *graph);

// Whether the handle is a node, and of that type.
bool node_has_type(const struct shim_node *node, CUgraphNodeType type);

static inline uint64_t node_unique_id(const struct shim_node *node)
{
    return (uint64_t)node->graph->id << 32 | node->id;
}

struct shim_graph *graph_create(void);
struct shim_graph *graph_clone(const struct shim_graph *graph);
void graph_destroy(struct shim_graph *graph);

// Whether it or a child allocates or frees memory. Such a graph cannot be cloned, and nothing can be taken out of it.
bool graph_has_memory_nodes(const struct shim_graph *graph);

// Checks that the edges leave different nodes of the graph, and have data that suits a node of that type.
enum status graph_check_edges(const struct shim_graph *graph, struct edge_span edges, CUgraphNodeType target);

// Work that is all zeros makes an empty node.
enum status graph_add(struct node_place place, struct work_item work);

// The node gets a copy of `child`, or with `takes_over` that graph itself.
enum status graph_add_child(struct node_place place, struct shim_graph *child, bool takes_over);

// With `is_reset`, each launch of the graph starts by giving the condition its initial value.
enum status graph_add_condition(struct shim_graph *graph, unsigned initial_value, bool is_reset, void **handle);

// Looks in the graph's children too. Gives null if either handle is not valid, or there is no copy of that node.
struct shim_node *graph_find_copy(const struct shim_graph *graph, const struct shim_node *original);

// Gives the type of the node that would hold the work.
CUgraphNodeType node_type_for(const struct work_item *work);

// The work must be of the node's type. A kernel node keeps its attributes.
enum status node_set_work(struct shim_node *node, struct work_item work);
enum status node_set_attributes(struct shim_node *node, struct work_attributes attributes);

// Gives a copy of the node's work that is ready to be submitted.
struct work_item node_copy_work(const struct shim_node *node);

// Gives a child-graph node a copy of another graph.
enum status node_set_child(struct shim_node *node, const struct shim_graph *child);

// Takes the node and its edges out of its graph, and destroys it.
void node_remove(struct shim_node *node);
