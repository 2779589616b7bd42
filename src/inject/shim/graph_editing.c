// Both APIs: looking into a graph, and changing its shape.
#include <stdio.h>

#include "inject/shim/runtime.h"

static bool has_kind(const struct node *node, enum node_kind kind)
{
    return handle_is(HANDLE_NODE, node) && node->kind == kind;
}

static bool take_out(node_list *list, const struct node *node)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == node) {
            memmove(list->items + i, list->items + i + 1, (--list->count - i) * sizeof(struct node *));
            return true;
        }
    }
    return false;
}

// The edges that leave `from`, or that reach `to`, where those are not null. Every edge has the default data.
struct edge_query {
    const struct node *from, *to;
    struct node **starts, **ends;
    uint64_t *data;
};

static enum status give_edges(const struct graph *graph, struct edge_query query, size_t *count)
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && count, INVALID_VALUE);
    node_list starts = {0}, ends = {0};
    VEC_EACH(to, graph->nodes)
        VEC_EACH(from, (*to)->dependencies) {
            if ((query.from && query.from != *from) || (query.to && query.to != *to))
                continue;
            VEC_PUSH(starts, *from);
            VEC_PUSH(ends, *to);
        }
    if (query.data)
        memset(query.data, 0, *count * sizeof *query.data);
    if (query.starts && query.ends)
        give_nodes(&ends, query.ends, &(size_t){*count});
    give_nodes(query.starts ? &starts : &ends, query.starts ? query.starts : query.ends, count);
    VEC_FREE(starts);
    VEC_FREE(ends);
    return SUCCESS;
}

// Defines a call in its form from CUDA 13 on, which has data for each edge, and in its older form, which lacks it.
#define EDGE_CALL(name, parameters, arguments, count_type) \
    static enum status edges_##name(SPREAD parameters, uint64_t *data, count_type count); \
    BOTH_APIS_AS(old_##name, cudaGraph##name, 0, 13, cuGraph##name, (SPREAD parameters, count_type count), \
                 (SPREAD arguments, count)) \
    { \
        return edges_##name(SPREAD arguments, NULL, count); \
    } \
    BOTH_APIS_AS(new_##name, cudaGraph##name, 13, 0, cuGraph##name##_v2, \
                 (SPREAD parameters, uint64_t * data, count_type count), (SPREAD arguments, data, count)) \
    { \
        return edges_##name(SPREAD arguments, data, count); \
    } \
    ALIAS(cudaGraph##name##_v2, new_##name); \
    static enum status edges_##name(SPREAD parameters, uint64_t *data, count_type count)

EDGE_CALL(GetEdges, (const struct graph *graph, struct node **from, struct node **to), (graph, from, to), size_t *)
{
    return give_edges(graph, (struct edge_query){NULL, NULL, from, to, data}, count);
}

EDGE_CALL(NodeGetDependencies, (const struct node *node, struct node **from), (node, from), size_t *)
{
    REQUIRE(handle_is(HANDLE_NODE, node), INVALID_VALUE);
    return give_edges(node->graph, (struct edge_query){NULL, node, from, NULL, data}, count);
}

EDGE_CALL(NodeGetDependentNodes, (const struct node *node, struct node **to), (node, to), size_t *)
{
    REQUIRE(handle_is(HANDLE_NODE, node), INVALID_VALUE);
    return give_edges(node->graph, (struct edge_query){node, NULL, NULL, to, data}, count);
}

EDGE_CALL(RemoveDependencies, (const struct graph *graph, struct node **from, struct node **to), (graph, from, to),
          size_t)
{
    for (size_t i = 0; i < count; i++)
        REQUIRE(from && to && handle_is(HANDLE_NODE, to[i]) && to[i]->graph == graph &&
                    take_out(&to[i]->dependencies, from[i]),
                INVALID_VALUE);
    return SUCCESS;
}

BOTH_APIS(cudaGraphDestroyNode, cuGraphDestroyNode, (struct node * node), (node))
{
    REQUIRE(handle_is(HANDLE_NODE, node), INVALID_VALUE);
    take_out(&node->graph->nodes, node);
    VEC_EACH(other, node->graph->nodes)
        take_out(&(*other)->dependencies, node);
    node_destroy(node);
    return SUCCESS;
}

static enum status find_switchable(const struct graph *executable, struct node **node)
{
    *node = graph_copy_of(executable, *node);
    return *node && executable->is_executable && (*node)->kind <= NODE_FILL ? SUCCESS : INVALID_VALUE;
}

BOTH_APIS(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled, (struct graph * graph, struct node *node, unsigned enabled),
          (graph, node, enabled))
{
    CHECK(find_switchable(graph, &node));
    node->disabled = !enabled;
    return SUCCESS;
}

BOTH_APIS(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled, (struct graph * graph, struct node *node, int *enabled),
          (graph, node, enabled))
{
    CHECK(find_switchable(graph, &node));
    return give(enabled, !node->disabled);
}

// The arguments point into the node's own parameters.
BOTH_APIS(cudaGraphKernelNodeGetParams, cuGraphKernelNodeGetParams, (struct node * node, struct kernel_node *result),
          (node, result))
{
    struct kernel *kernel;
    struct kernel_on_device *here;
    REQUIRE(result && has_kind(node, NODE_KERNEL), INVALID_VALUE);
    CHECK(kernel_find(node->command.function, &kernel, &here));
    node->arguments.count = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        VEC_PUSH(node->arguments, (uint8_t *)node->command.parameters + kernel->parameters[i].offset);
    const struct launch_request *launch = &node->command.request.launch;
    *result = (struct kernel_node){node->command.function, launch->grid, launch->block, launch->dynamic_shared,
                                   node->arguments.items};
    return SUCCESS;
}
DRIVER_ALIAS(cuGraphKernelNodeGetParams_v2, cuGraphKernelNodeGetParams);

BOTH_APIS(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams, (const struct node *node, struct fill_node *result),
          (node, result))
{
    REQUIRE(result && has_kind(node, NODE_FILL), INVALID_VALUE);
    const struct fill_request *fill = &node->command.request.fill;
    *result = (struct fill_node){
        (void *)(uintptr_t)fill->address, fill->pitch, fill->value, fill->element_size, fill->width, fill->height};
    return SUCCESS;
}

BOTH_APIS(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams, (const struct node *node, struct host_node *result),
          (node, result))
{
    REQUIRE(result && has_kind(node, NODE_HOST), INVALID_VALUE);
    *result = (struct host_node){node->command.host_call.function, node->command.host_call.data};
    return SUCCESS;
}

BOTH_APIS(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph,
          (const struct node *node, struct graph **child), (node, child))
{
    REQUIRE(child && has_kind(node, NODE_GRAPH), INVALID_VALUE);
    *child = node->children.items[0];
    return SUCCESS;
}

static void print_graph(FILE *file, const struct graph *graph)
{
    static const char *const kinds[] = {"KERNEL",
                                        "MEMCPY",
                                        "MEMSET",
                                        "HOST",
                                        "GRAPH",
                                        "EMPTY",
                                        "EVENT_WAIT",
                                        "EVENT_RECORD",
                                        [NODE_ALLOCATE] = "MEM_ALLOC",
                                        "MEM_FREE",
                                        [NODE_CONDITIONAL] = "CONDITIONAL"};
    fprintf(file, "subgraph \"cluster_%p\" {\n", (const void *)graph);
    VEC_EACH(node, graph->nodes) {
        struct kernel *kernel;
        struct kernel_on_device *here;
        bool named = (*node)->kind == NODE_KERNEL && kernel_find((*node)->command.function, &kernel, &here) == SUCCESS;
        fprintf(file, "\"%p\" [label=\"%s\"];\n", (void *)*node, named ? kernel->name : kinds[(*node)->kind]);
        VEC_EACH(from, (*node)->dependencies)
            fprintf(file, "\"%p\" -> \"%p\";\n", (void *)*from, (void *)*node);
        VEC_EACH(child, (*node)->children)
            print_graph(file, *child);
    }
    fputs("}\n", file);
}

BOTH_APIS(cudaGraphDebugDotPrint, cuGraphDebugDotPrint, (const struct graph *graph, const char *path), (graph, path))
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && path, INVALID_VALUE);
    FILE *file = fopen(path, "we");
    REQUIRE(file, OPERATING_SYSTEM);
    fputs("digraph dot {\n", file);
    print_graph(file, graph);
    fputs("}\n", file);
    return fclose(file) ? OPERATING_SYSTEM : SUCCESS;
}

struct instantiation {
    uint64_t flags;
    void *upload_stream;
    struct node *bad_node;
    int failed;
};

BOTH_APIS(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams,
          (struct graph * *result, const struct graph *graph, struct instantiation *how), (result, graph, how))
{
    REQUIRE(how, INVALID_VALUE);
    enum status status = graph_instantiate(result, graph, how->flags & GRAPH_FREES_ON_LAUNCH);
    how->bad_node = NULL;
    how->failed = status != SUCCESS;
    return status;
}
DRIVER_ALIAS(cuGraphInstantiateWithParams_ptsz, cuGraphInstantiateWithParams);

// Defines the three calls that add or change a flat copy. The body fills in `copy`.
#define COPY_NODE(form, parameters, arguments) \
    static enum status describe_##form(SPREAD parameters, int direction, struct copy_request *copy); \
    RUNTIME(cudaGraphAddMemcpyNode##form, (NODE_PLACE, SPREAD parameters, int direction), \
            (node, graph, after, count, SPREAD arguments, direction)) \
    { \
        struct copy_request copy; \
        CHECK(describe_##form(SPREAD arguments, direction, &copy)); \
        return graph_add(graph, after, count, copy_command(copy), node); \
    } \
    RUNTIME(cudaGraphMemcpyNodeSetParams##form, (struct node * node, SPREAD parameters, int direction), \
            (node, SPREAD arguments, direction)) \
    { \
        struct copy_request copy; \
        CHECK(describe_##form(SPREAD arguments, direction, &copy)); \
        return node_set(node, copy_command(copy)); \
    } \
    RUNTIME(cudaGraphExecMemcpyNodeSetParams##form, \
            (struct graph * graph, struct node * node, SPREAD parameters, int direction), \
            (graph, node, SPREAD arguments, direction)) \
    { \
        return do_cudaGraphMemcpyNodeSetParams##form(graph_copy_of(graph, node), SPREAD arguments, direction); \
    } \
    static enum status describe_##form(SPREAD parameters, int direction, struct copy_request *copy)

COPY_NODE(1D, (void *to, const void *from, size_t size), (to, from, size))
{
    *copy = flat_copy(to, from, size);
    return direct_copy(copy, direction);
}

COPY_NODE(ToSymbol, (const void *symbol, const void *from, size_t size, size_t offset), (symbol, from, size, offset))
{
    void *to;
    CHECK(symbol_range(symbol, size, offset, &to));
    return describe_1D(to, from, size, direction, copy);
}

COPY_NODE(FromSymbol, (void *to, const void *symbol, size_t size, size_t offset), (to, symbol, size, offset))
{
    void *from;
    CHECK(symbol_range(symbol, size, offset, &from));
    return describe_1D(to, from, size, direction, copy);
}
