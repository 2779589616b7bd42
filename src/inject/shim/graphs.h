// Graphs, which exist only in the shim. An executable graph is a copy with its nodes in an order that their
// dependencies allow, and launching it submits them to one stream, one after another.
//
// A graph owns its nodes, and a node its work and its child graphs. As in CUDA, a graph is for one thread at a time.
#pragma once

#include "cuda/graphs.h"
#include "inject/shim/work.h"

typedef VEC(struct shim_node *) node_list;

// A condition is a word of device memory, which kernels set and conditional nodes read. Its address is its handle.
struct graph_condition {
    void *word;
    unsigned initial_value;
};

struct shim_node {
    struct shim_graph *graph;
    CUgraphNodeType type;
    node_list dependencies;
    const struct shim_node *original; // The node that this one was copied from, which may have been destroyed.
    bool is_disabled;

    struct work_item work;
    VEC(void *) argument_pointers;     // Those of a kernel, once the program has asked for them.
    VEC(struct shim_graph *) children; // One for a child graph, or the bodies of a conditional node.

    // A conditional node has these.
    void *condition;
    CUgraphConditionalNodeType condition_type;
};

struct shim_graph {
    node_list nodes;
    VEC(struct graph_condition) conditions; // Those that are reset at each launch.
    bool is_executable;
    bool frees_on_launch; // What its last launch allocated need not have been freed.
};

void node_list_add_missing(node_list *list, struct shim_node *const *nodes, size_t count);

// Answers a query in CUDA's way. It fills `*count` places of `nodes`, or only counts if that is null.
enum status node_list_export(const node_list *list, struct shim_node **nodes, size_t *count);

struct shim_graph *graph_create(void);
struct shim_graph *graph_clone(const struct shim_graph *graph);
enum status graph_destroy(struct shim_graph *graph);

// Work that is all zeros makes an empty node.
enum status graph_add(struct shim_graph *graph, struct shim_node *const *dependencies, size_t count,
                      struct work_item work, struct shim_node **result);

// The node gets a copy of `child`.
enum status graph_add_child(struct shim_graph *graph, struct shim_node *const *dependencies, size_t count,
                            const struct shim_graph *child, struct shim_node **result);

// With `is_reset`, each launch of the graph starts by giving the condition its initial value.
enum status graph_add_condition(struct shim_graph *graph, unsigned initial_value, bool is_reset, void **handle);

// Gives null if the graph is not valid, or has no copy of that node.
struct shim_node *graph_find_copy(const struct shim_graph *graph, const struct shim_node *original);

// Whether the handle is a node, and of that type.
bool node_has_type(const struct shim_node *node, CUgraphNodeType type);

// The work must be of the node's type.
enum status node_set_work(struct shim_node *node, struct work_item work);

// The caller has taken it out of its graph.
void node_destroy(struct shim_node *node);
