// Lists of a graph's nodes, and of the edges that lead from them.
#pragma once

#include "base/memory.h"
#include "cuda/graphs.h"
#include "cuda/status.h"

typedef VEC(struct shim_node *) node_list;

// Each edge is a node and its data. They are kept apart because programs are given them as two arrays.
struct edge_list {
    node_list nodes;
    VEC(CUgraphEdgeData) data;
};

// Edges as a program gives them. `data` may be null.
struct edge_span {
    struct shim_node *const *nodes;
    const CUgraphEdgeData *data;
    size_t count;
};

// Answers a query in CUDA's way. It fills `*count` places of `nodes`, or only counts if that is null.
enum status node_list_export(const node_list *list, struct shim_node **nodes, size_t *count);

// The same for edges. It fails if the program takes edges without the data that some of them have.
enum status edge_list_export(const struct edge_list *list, struct shim_node **nodes, CUgraphEdgeData *data,
                             size_t *count);

static inline struct edge_span edge_list_span(const struct edge_list *list)
{
    return (struct edge_span){list->nodes.items, list->data.items, list->nodes.count};
}

static inline CUgraphEdgeData edge_span_data(struct edge_span span, size_t index)
{
    return span.data ? span.data[index] : (CUgraphEdgeData){0};
}

bool edge_span_has_data(struct edge_span span);
bool edge_span_has(struct edge_span span, const struct shim_node *node);

void edge_list_push(struct edge_list *list, struct shim_node *node, CUgraphEdgeData data);
void edge_list_add_missing(struct edge_list *list, struct edge_span span);

// Gives whether the list had it.
bool edge_list_remove(struct edge_list *list, const struct shim_node *node);

void edge_list_clear(struct edge_list *list);
void edge_list_release(struct edge_list *list);
