// Both APIs: looking into a graph, and changing its shape.
#include <stdio.h>

#include "inject/shim/calls.h"
#include "inject/shim/graphs.h"
#include "inject/shim/handles.h"
#include "inject/shim/kernels.h"

// Gives whether the list had it.
static bool remove_node(node_list *list, const struct shim_node *node)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == node) {
            VEC_REMOVE(*list, i);
            return true;
        }
    }
    return false;
}

struct edge_query {
    // Only the edges that leave `from` and reach `to` count. Null is any node.
    const struct shim_node *from, *to;

    // The program's arrays for the results. Any may be null.
    struct shim_node **starts, **ends;
    CUgraphEdgeData *data;
};

static void collect_edges(const struct shim_graph *graph, struct edge_query query, node_list *starts, node_list *ends)
{
    VEC_EACH(to, graph->nodes) {
        VEC_EACH(from, (*to)->dependencies) {
            if ((query.from && query.from != *from) || (query.to && query.to != *to))
                continue;
            VEC_PUSH(*starts, *from);
            VEC_PUSH(*ends, *to);
        }
    }
}

static enum status export_edges(const struct shim_graph *graph, struct edge_query query, size_t *count)
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && count, INVALID_VALUE);
    node_list starts = {0};
    node_list ends = {0};
    collect_edges(graph, query, &starts, &ends);

    size_t room = *count;
    if (query.data)
        memset(query.data, 0, room * sizeof *query.data); // Every edge has the default data.
    node_list_export(&ends, query.ends, count);
    if (query.starts) {
        *count = room;
        node_list_export(&starts, query.starts, count);
    }

    VEC_FREE(starts);
    VEC_FREE(ends);
    return SUCCESS;
}

// Defines a call in its form from CUDA 13 on, which has data for each edge, and in its older form, which lacks it.
#define EDGE_CALL(name, parameters, arguments, count_type) \
    static enum status edges_##name(SPREAD parameters, CUgraphEdgeData *data, count_type count); \
    BOTH_APIS_AS(old_##name, cudaGraph##name, 0, 13, cuGraph##name, (SPREAD parameters, count_type count), \
                 (SPREAD arguments, count)) \
    { \
        return edges_##name(SPREAD arguments, NULL, count); \
    } \
    BOTH_APIS_AS(new_##name, cudaGraph##name, 13, 0, cuGraph##name##_v2, \
                 (SPREAD parameters, CUgraphEdgeData * data, count_type count), (SPREAD arguments, data, count)) \
    { \
        return edges_##name(SPREAD arguments, data, count); \
    } \
    RUNTIME_ALIAS(cudaGraph##name##_v2, new_##name); \
    static enum status edges_##name(SPREAD parameters, CUgraphEdgeData *data, count_type count)

EDGE_CALL(GetEdges, (const struct shim_graph *graph, struct shim_node **from, struct shim_node **to), (graph, from, to),
          size_t *)
{
    return export_edges(graph, (struct edge_query){.starts = from, .ends = to, .data = data}, count);
}

EDGE_CALL(NodeGetDependencies, (const struct shim_node *node, struct shim_node **from), (node, from), size_t *)
{
    REQUIRE(handle_is(HANDLE_NODE, node), INVALID_VALUE);
    return export_edges(node->graph, (struct edge_query){.to = node, .starts = from, .data = data}, count);
}

EDGE_CALL(NodeGetDependentNodes, (const struct shim_node *node, struct shim_node **to), (node, to), size_t *)
{
    REQUIRE(handle_is(HANDLE_NODE, node), INVALID_VALUE);
    return export_edges(node->graph, (struct edge_query){.from = node, .ends = to, .data = data}, count);
}

BOTH_APIS_AS(add_dependencies, cudaGraphAddDependencies, 0, 13, cuGraphAddDependencies,
             (struct shim_graph * graph, struct shim_node **from, struct shim_node **to, size_t count),
             (graph, from, to, count))
{
    for (size_t i = 0; i < count; i++) {
        REQUIRE(from && to && handle_is(HANDLE_NODE, from[i]) && handle_is(HANDLE_NODE, to[i]), INVALID_VALUE);
        REQUIRE(from[i]->graph == graph && to[i]->graph == graph && from[i] != to[i], INVALID_VALUE);
        VEC_PUSH(to[i]->dependencies, from[i]);
    }
    return SUCCESS;
}

BOTH_APIS_AS(add_edges, cudaGraphAddDependencies, 13, 0, cuGraphAddDependencies_v2,
             (struct shim_graph * graph, struct shim_node **from, struct shim_node **to, const CUgraphEdgeData *edges,
              size_t count),
             (graph, from, to, edges, count))
{
    return do_add_dependencies(graph, from, to, count);
}
RUNTIME_ALIAS(cudaGraphAddDependencies_v2, add_edges);

EDGE_CALL(RemoveDependencies, (const struct shim_graph *graph, struct shim_node **from, struct shim_node **to),
          (graph, from, to), size_t)
{
    for (size_t i = 0; i < count; i++) {
        REQUIRE(from && to && handle_is(HANDLE_NODE, to[i]) && to[i]->graph == graph, INVALID_VALUE);
        if (!remove_node(&to[i]->dependencies, from[i]))
            return INVALID_VALUE;
    }
    return SUCCESS;
}

BOTH_APIS(cudaGraphDestroyNode, cuGraphDestroyNode, (struct shim_node * node), (node))
{
    REQUIRE(handle_is(HANDLE_NODE, node), INVALID_VALUE);
    remove_node(&node->graph->nodes, node);
    VEC_EACH(other, node->graph->nodes)
        remove_node(&(*other)->dependencies, node);
    node_destroy(node);
    return SUCCESS;
}

BOTH_APIS(cudaGraphGetNodes, cuGraphGetNodes, (const struct shim_graph *graph, struct shim_node **nodes, size_t *count),
          (graph, nodes, count))
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    return node_list_export(&graph->nodes, nodes, count);
}

BOTH_APIS(cudaGraphGetRootNodes, cuGraphGetRootNodes,
          (const struct shim_graph *graph, struct shim_node **nodes, size_t *count), (graph, nodes, count))
{
    node_list roots = {0};
    REQUIRE(handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    VEC_EACH(node, graph->nodes)
        if (!(*node)->dependencies.count)
            VEC_PUSH(roots, *node);

    enum status status = node_list_export(&roots, nodes, count);
    VEC_FREE(roots);
    return status;
}

BOTH_APIS(cudaGraphNodeGetType, cuGraphNodeGetType, (const struct shim_node *node, CUgraphNodeType *type), (node, type))
{
    REQUIRE(type && handle_is(HANDLE_NODE, node), INVALID_VALUE);
    *type = node->type;
    return SUCCESS;
}

// Replaces the node with its copy in the executable graph, if it is of a type that can be disabled.
static enum status find_switchable(const struct shim_graph *executable, struct shim_node **node)
{
    *node = graph_find_copy(executable, *node);
    REQUIRE(*node && executable->is_executable, INVALID_VALUE);

    CUgraphNodeType type = (*node)->type;
    REQUIRE(type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET,
            INVALID_VALUE);
    return SUCCESS;
}

BOTH_APIS(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled,
          (struct shim_graph * graph, struct shim_node *node, unsigned enabled), (graph, node, enabled))
{
    CHECK(find_switchable(graph, &node));
    node->is_disabled = !enabled;
    return SUCCESS;
}

BOTH_APIS(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled,
          (struct shim_graph * graph, struct shim_node *node, int *enabled), (graph, node, enabled))
{
    CHECK(find_switchable(graph, &node));
    return store_result(enabled, !node->is_disabled);
}

// The arguments point into the node's own parameters.
BOTH_APIS(cudaGraphKernelNodeGetParams, cuGraphKernelNodeGetParams,
          (struct shim_node * node, cudaKernelNodeParams *result), (node, result))
{
    struct shim_kernel *kernel;
    REQUIRE(result && node_has_type(node, CU_GRAPH_NODE_TYPE_KERNEL), INVALID_VALUE);
    CHECK(kernel_find(node->work.function, &kernel));

    node->argument_pointers.count = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++)
        VEC_PUSH(node->argument_pointers, (uint8_t *)node->work.parameters + kernel->parameters.items[i].offset);

    const struct launch_request *launch = &node->work.request.launch;
    *result = (cudaKernelNodeParams){.func = node->work.function,
                                     .gridDim = launch->grid,
                                     .blockDim = launch->block,
                                     .sharedMemBytes = launch->dynamic_shared,
                                     .kernelParams = node->argument_pointers.items};
    return SUCCESS;
}
DRIVER_ALIAS(cuGraphKernelNodeGetParams_v2, cuGraphKernelNodeGetParams);

BOTH_APIS(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams,
          (const struct shim_node *node, cudaMemsetParams *result), (node, result))
{
    REQUIRE(result && node_has_type(node, CU_GRAPH_NODE_TYPE_MEMSET), INVALID_VALUE);
    const struct fill_request *fill = &node->work.request.fill;
    *result = (cudaMemsetParams){.dst = fill->address,
                                 .pitch = fill->pitch,
                                 .value = fill->value,
                                 .elementSize = fill->element_size,
                                 .width = fill->width,
                                 .height = fill->height};
    return SUCCESS;
}

BOTH_APIS(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams,
          (const struct shim_node *node, cudaHostNodeParams *result), (node, result))
{
    REQUIRE(result && node_has_type(node, CU_GRAPH_NODE_TYPE_HOST), INVALID_VALUE);
    *result = (cudaHostNodeParams){node->work.host_call.function, node->work.host_call.data};
    return SUCCESS;
}

BOTH_APIS(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph,
          (const struct shim_node *node, struct shim_graph **child), (node, child))
{
    REQUIRE(child && node_has_type(node, CU_GRAPH_NODE_TYPE_GRAPH), INVALID_VALUE);
    *child = node->children.items[0];
    return SUCCESS;
}

static const char *node_label(const struct shim_node *node)
{
    static const char *const type_labels[] = {
        [CU_GRAPH_NODE_TYPE_KERNEL] = "KERNEL",
        [CU_GRAPH_NODE_TYPE_MEMCPY] = "MEMCPY",
        [CU_GRAPH_NODE_TYPE_MEMSET] = "MEMSET",
        [CU_GRAPH_NODE_TYPE_HOST] = "HOST",
        [CU_GRAPH_NODE_TYPE_GRAPH] = "GRAPH",
        [CU_GRAPH_NODE_TYPE_EMPTY] = "EMPTY",
        [CU_GRAPH_NODE_TYPE_WAIT_EVENT] = "EVENT_WAIT",
        [CU_GRAPH_NODE_TYPE_EVENT_RECORD] = "EVENT_RECORD",
        [CU_GRAPH_NODE_TYPE_MEM_ALLOC] = "MEM_ALLOC",
        [CU_GRAPH_NODE_TYPE_MEM_FREE] = "MEM_FREE",
        [CU_GRAPH_NODE_TYPE_CONDITIONAL] = "CONDITIONAL",
    };

    struct shim_kernel *kernel;
    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL && kernel_find(node->work.function, &kernel) == SUCCESS)
        return kernel->name;
    return type_labels[node->type];
}

static void print_graph(FILE *file, const struct shim_graph *graph)
{
    fprintf(file, "subgraph \"cluster_%p\" {\n", (const void *)graph);
    VEC_EACH(node, graph->nodes) {
        fprintf(file, "\"%p\" [label=\"%s\"];\n", (void *)*node, node_label(*node));
        VEC_EACH(from, (*node)->dependencies)
            fprintf(file, "\"%p\" -> \"%p\";\n", (void *)*from, (void *)*node);
        VEC_EACH(child, (*node)->children)
            print_graph(file, *child);
    }
    fputs("}\n", file);
}

BOTH_APIS(cudaGraphDebugDotPrint, cuGraphDebugDotPrint, (const struct shim_graph *graph, const char *path),
          (graph, path))
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && path, INVALID_VALUE);
    FILE *file = fopen(path, "we");
    REQUIRE(file, OPERATING_SYSTEM);

    fputs("digraph dot {\n", file);
    print_graph(file, graph);
    fputs("}\n", file);
    return fclose(file) ? OPERATING_SYSTEM : SUCCESS;
}
