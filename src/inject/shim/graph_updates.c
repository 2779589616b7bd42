// Decides which changes an executable graph can take, and makes them. Nodes are paired in the order of their creation.
#include "inject/shim/graph_updates.h"

#include "base/map.h"
#include "inject/shim/require.h"

// Only a transfer of one row can change its size.
static bool keeps_layout(const struct work_item *old, const struct work_item *fresh)
{
    if (old->routine)
        return old->routine->node_type != CU_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
               old->request.payload_size == fresh->request.payload_size;

    if (old->request.kind == REQUEST_FILL) {
        const struct fill_request *a = &old->request.fill, *b = &fresh->request.fill;
        bool has_same_rows = a->width == b->width && a->element_size == b->element_size;
        return a->height == b->height && (a->height == 1 || has_same_rows);
    }

    if (old->request.kind == REQUEST_COPY) {
        const struct copy_request *a = &old->request.copy, *b = &fresh->request.copy;
        return a->height == b->height && a->depth == b->depth && (a->height * a->depth == 1 || a->width == b->width);
    }
    return true;
}

static CUgraphExecUpdateResult compare_contents(const struct shim_node *old, const struct shim_node *fresh,
                                                uint64_t flags)
{
    if (old->type != fresh->type)
        return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;

    bool has_same_bodies = old->children.count == fresh->children.count && old->condition_type == fresh->condition_type;
    if (!has_same_bodies || !keeps_layout(&old->work, &fresh->work))
        return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;

    const struct work_attributes *a = &old->work.attributes, *b = &fresh->work.attributes;
    bool priority_differs = flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY && a->priority != b->priority;
    if (priority_differs || !a->cooperative != !b->cooperative)
        return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

// `partners` has the old node for each new one.
static CUgraphExecUpdateResultInfo compare_edges(const struct shim_node *old, const struct shim_node *fresh,
                                                 const struct number_map *partners)
{
    CUgraphExecUpdateResultInfo mismatch = {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, (CUgraphNode)fresh};
    if (old->dependencies.nodes.count != fresh->dependencies.nodes.count)
        return mismatch;

    VEC_EACH(dependency, fresh->dependencies.nodes) {
        mismatch.errorFromNode = (CUgraphNode)*dependency;
        if (!edge_span_has(edge_list_span(&old->dependencies), number_map_get(partners, (uintptr_t)*dependency)))
            return mismatch;
    }
    return (CUgraphExecUpdateResultInfo){0};
}

static CUgraphExecUpdateResultInfo compare_graphs(const struct shim_graph *old, const struct shim_graph *fresh,
                                                  uint64_t flags);

static CUgraphExecUpdateResultInfo compare_nodes(const struct shim_node *old, const struct shim_node *fresh,
                                                 uint64_t flags)
{
    CUgraphExecUpdateResult result = compare_contents(old, fresh, flags);
    if (result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
        return (CUgraphExecUpdateResultInfo){result, (CUgraphNode)fresh};

    CUgraphExecUpdateResultInfo outcome = {0};
    for (size_t i = 0; i < old->children.count && !outcome.result; i++)
        outcome = compare_graphs(old->children.items[i], fresh->children.items[i], flags);
    return outcome;
}

static CUgraphExecUpdateResultInfo compare_graphs(const struct shim_graph *old, const struct shim_graph *fresh,
                                                  uint64_t flags)
{
    size_t count = old->nodes.count;
    if (fresh->nodes.count != count)
        return (CUgraphExecUpdateResultInfo){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};

    struct number_map partners = {0};
    for (size_t i = 0; i < count; i++)
        number_map_put(&partners, (uintptr_t)fresh->nodes.items[i], old->nodes.items[i]);

    CUgraphExecUpdateResultInfo outcome = {0};
    for (size_t i = 0; i < count && !outcome.result; i++)
        outcome = compare_edges(old->nodes.items[i], fresh->nodes.items[i], &partners);
    number_map_release(&partners);

    for (size_t i = 0; i < count && !outcome.result; i++)
        outcome = compare_nodes(old->nodes.items[i], fresh->nodes.items[i], flags);
    return outcome;
}

static void copy_contents(struct shim_graph *graph, const struct shim_graph *source);

static void copy_node_contents(struct shim_node *node, const struct shim_node *source)
{
    // As on a GPU, a kernel keeps its clusters unless the new node has some of its own.
    struct work_item work = work_duplicate(source->work);
    if (!work.attributes.cluster.x)
        work.attributes.cluster = node->work.attributes.cluster;

    free(node->work.parameters);
    node->work = work;
    node->condition = source->condition;
    for (size_t i = 0; i < node->children.count; i++)
        copy_contents(node->children.items[i], source->children.items[i]);
}

static void copy_contents(struct shim_graph *graph, const struct shim_graph *source)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        copy_node_contents(graph->nodes.items[i], source->nodes.items[i]);

    graph->conditions.count = 0;
    VEC_EACH(condition, source->conditions)
        VEC_PUSH(graph->conditions, *condition);

    share_list objects = {0};
    shares_add_copies(&objects, &source->objects);
    shares_release(&graph->objects);
    graph->objects = objects;
}

static enum status update_part(struct shim_graph *part, const struct shim_graph *source, uint64_t flags,
                               CUgraphExecUpdateResultInfo *outcome)
{
    *outcome = compare_graphs(part, source, flags);
    REQUIRE(outcome->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, GRAPH_UPDATE_FAILURE);
    copy_contents(part, source);
    return SUCCESS;
}

enum status graph_update(struct shim_graph *executable, const struct shim_graph *graph,
                         CUgraphExecUpdateResultInfo *outcome)
{
    *outcome = (CUgraphExecUpdateResultInfo){CU_GRAPH_EXEC_UPDATE_ERROR};
    REQUIRE(is_executable_graph(executable) && is_plain_graph(graph), INVALID_VALUE);
    return update_part(executable, graph, executable->flags, outcome);
}

enum status graph_update_work(struct shim_graph *executable, const struct shim_node *node, struct work_item work)
{
    struct shim_node *copy = is_executable_graph(executable) ? graph_find_copy(executable, node) : NULL;
    if (copy && copy->type == node_type_for(&work) && keeps_layout(&copy->work, &work))
        return node_set_work(copy, work);

    free(work.parameters);
    return INVALID_VALUE;
}

enum status graph_update_child(struct shim_graph *executable, const struct shim_node *node,
                               const struct shim_graph *child)
{
    REQUIRE(is_executable_graph(executable) && is_plain_graph(child), INVALID_VALUE);
    struct shim_node *copy = graph_find_copy(executable, node);
    REQUIRE(copy && copy->type == CU_GRAPH_NODE_TYPE_GRAPH, INVALID_VALUE);

    CUgraphExecUpdateResultInfo outcome;
    return update_part(copy->children.items[0], child, executable->flags, &outcome);
}
