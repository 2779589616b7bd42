// The runtime API: graphs and stream capture.
#include "inject/shim/runtime.h"

struct allocation_node {
    struct pool_properties pool;
    const void *access;
    size_t access_count, size;
    void *pointer;
};

enum status kernel_node_command(const struct kernel_node *node, struct command *command)
{
    REQUIRE(node, INVALID_VALUE);
    return launch_command(node->function, (struct launch_shape){node->grid, node->block, node->dynamic_shared},
                          node->arguments, node->extra, command);
}

static enum status copy_node_command(const struct volume_copy *node, struct command *command)
{
    *command = copy_command((struct copy_request){0});
    return read_volume_copy(node, &command->request.copy);
}

static enum status fill_node_command(const struct fill_node *node, struct command *command)
{
    REQUIRE(node && (node->element_size == 1 || node->element_size == 2 || node->element_size == 4), INVALID_VALUE);
    *command = (struct command){.request = {.kind = REQUEST_FILL,
                                            .fill = {(uintptr_t)node->to, node->pitch, node->width, node->height,
                                                     node->value, node->element_size}}};
    return SUCCESS;
}

static enum status host_node_command(const struct host_node *node, struct command *command)
{
    REQUIRE(node && node->function, INVALID_VALUE);
    *command = (struct command){.request = {.kind = REQUEST_HOST_CALL},
                                .host_call = {.function = node->function, .data = node->data}};
    return SUCCESS;
}

// Defines how to add a kind of node, and how to change it in a graph and in an executable graph.
#define NODE_KIND(define, name, type, make_command) \
    define(cudaGraphAdd##name##Node, cuGraphAdd##name##Node, (NODE_PLACE, const type *parameters), \
           (node, graph, after, count, parameters)) \
    { \
        struct command command; \
        CHECK(make_command(parameters, &command)); \
        return graph_add(graph, after, count, command, node); \
    } \
    define(cudaGraph##name##NodeSetParams, cuGraph##name##NodeSetParams, (struct node * node, const type *parameters), \
           (node, parameters)) \
    { \
        struct command command; \
        CHECK(make_command(parameters, &command)); \
        return node_set(node, command); \
    } \
    define(cudaGraphExec##name##NodeSetParams, cuGraphExec##name##NodeSetParams, \
           (struct graph * graph, struct node * node, const type *parameters), (graph, node, parameters)) \
    { \
        return do_cudaGraph##name##NodeSetParams(graph_copy_of(graph, node), parameters); \
    }

#define RUNTIME_ONLY(name, driver_name, parameters, arguments) RUNTIME(name, parameters, arguments)

NODE_KIND(BOTH_APIS, Kernel, struct kernel_node, kernel_node_command)
NODE_KIND(RUNTIME_ONLY, Memcpy, struct volume_copy, copy_node_command)
NODE_KIND(BOTH_APIS, Memset, struct fill_node, fill_node_command)
NODE_KIND(BOTH_APIS, Host, struct host_node, host_node_command)

BOTH_APIS(cudaGraphAddEmptyNode, cuGraphAddEmptyNode, (NODE_PLACE), (node, graph, after, count))
{
    return graph_add(graph, after, count, (struct command){0}, node);
}

BOTH_APIS(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, (NODE_PLACE, const struct graph *child),
          (node, graph, after, count, child))
{
    return graph_add_child(graph, after, count, child, node);
}

BOTH_APIS(cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode, (NODE_PLACE, const struct event *event),
          (node, graph, after, count, event))
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_VALUE);
    return graph_add(graph, after, count, (struct command){.request = {.kind = REQUEST_RECORD, .values = {event->id}}},
                     node);
}

BOTH_APIS(cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode, (NODE_PLACE, const struct event *event),
          (node, graph, after, count, event))
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_VALUE);
    return graph_add(graph, after, count,
                     (struct command){.request = {.kind = REQUEST_WAIT_EVENT, .values = {event->id}}}, node);
}

BOTH_APIS(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode, (NODE_PLACE, struct allocation_node *parameters),
          (node, graph, after, count, parameters))
{
    struct command command;
    REQUIRE(parameters, INVALID_VALUE);
    CHECK(graph_memory_command(&parameters->pointer, parameters->size, &command));
    return graph_add(graph, after, count, command, node);
}

BOTH_APIS(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, (NODE_PLACE, void *pointer),
          (node, graph, after, count, pointer))
{
    return graph_add(graph, after, count, free_command(pointer, 1 << MEMORY_KIND_DEVICE), node);
}

enum status condition_create(void **handle, struct graph *graph, unsigned initial, bool is_reset)
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    CHECK(memory_allocate(handle, sizeof initial, MEMORY_KIND_DEVICE, 0));
    if (is_reset)
        VEC_PUSH(graph->conditions, {*handle, initial});
    return SUCCESS;
}

RUNTIME(cudaGraphConditionalHandleCreate, (void **handle, struct graph *graph, unsigned initial, unsigned is_reset),
        (handle, graph, initial, is_reset))
{
    return condition_create(handle, graph, initial, is_reset);
}

struct conditional_node {
    void *condition;
    enum condition_kind kind;
    unsigned body_count;
    struct graph **bodies;
};

static enum status add_conditional(NODE_PLACE, struct conditional_node *parameters)
{
    const unsigned most_bodies[] = {2, 1, UINT16_MAX};
    REQUIRE(parameters->kind <= CONDITION_SWITCH && parameters->body_count - 1 < most_bodies[parameters->kind],
            INVALID_VALUE);
    CHECK(graph_add(graph, after, count, (struct command){0}, node));
    (*node)->kind = NODE_CONDITIONAL;
    (*node)->condition = parameters->condition;
    (*node)->condition_kind = parameters->kind;
    while ((*node)->children.count < parameters->body_count)
        VEC_PUSH((*node)->children, graph_create());
    parameters->bodies = (*node)->children.items;
    return SUCCESS;
}

struct any_node {
    enum node_kind kind;
    int reserved[3];
    union {
        struct kernel_node kernel;
        struct {
            int flags[4];
            struct volume_copy copy;
        };
        struct fill_node fill;
        struct host_node host;
        struct allocation_node allocation;
        struct conditional_node conditional;
        void *handle;
    };
};

enum status add_described_node(NODE_PLACE, struct any_node *any)
{
    REQUIRE(any, INVALID_VALUE);
    switch (any->kind) {
    case NODE_KERNEL:
        return do_cudaGraphAddKernelNode(node, graph, after, count, &any->kernel);
    case NODE_COPY:
        return do_cudaGraphAddMemcpyNode(node, graph, after, count, &any->copy);
    case NODE_FILL:
        return do_cudaGraphAddMemsetNode(node, graph, after, count, &any->fill);
    case NODE_HOST:
        return do_cudaGraphAddHostNode(node, graph, after, count, &any->host);
    case NODE_GRAPH:
        return graph_add_child(graph, after, count, any->handle, node);
    case NODE_EMPTY:
        return do_cudaGraphAddEmptyNode(node, graph, after, count);
    case NODE_WAIT:
        return do_cudaGraphAddEventWaitNode(node, graph, after, count, any->handle);
    case NODE_RECORD:
        return do_cudaGraphAddEventRecordNode(node, graph, after, count, any->handle);
    case NODE_ALLOCATE:
        return do_cudaGraphAddMemAllocNode(node, graph, after, count, &any->allocation);
    case NODE_CONDITIONAL:
        return add_conditional(node, graph, after, count, &any->conditional);
    case NODE_FREE:
        return do_cudaGraphAddMemFreeNode(node, graph, after, count, any->handle);
    }
    refuse("a graph node for semaphores or memory operations (type %d) is not supported by the virtual GPU", any->kind);
}

RUNTIME_AS(add_any_node, cudaGraphAddNode, 0, 13, (NODE_PLACE, struct any_node *any), (node, graph, after, count, any))
{
    return add_described_node(node, graph, after, count, any);
}

// Data on an edge only allows more overlap.
RUNTIME_AS(add_node_with_edges, cudaGraphAddNode, 13, 0,
           (struct node * *node, struct graph *graph, struct node *const *after, const void *edges, size_t count,
            struct any_node *any),
           (node, graph, after, edges, count, any))
{
    return add_described_node(node, graph, after, count, any);
}
ALIAS(cudaGraphAddNode_v2, add_node_with_edges);

BOTH_APIS_AS(add_dependencies, cudaGraphAddDependencies, 0, 13, cuGraphAddDependencies,
             (struct graph * graph, struct node **from, struct node **to, size_t count), (graph, from, to, count))
{
    for (size_t i = 0; i < count; i++) {
        REQUIRE(from && to && handle_is(HANDLE_NODE, from[i]) && handle_is(HANDLE_NODE, to[i]), INVALID_VALUE);
        REQUIRE(from[i]->graph == graph && to[i]->graph == graph && from[i] != to[i], INVALID_VALUE);
        VEC_PUSH(to[i]->dependencies, from[i]);
    }
    return SUCCESS;
}

BOTH_APIS_AS(add_edges, cudaGraphAddDependencies, 13, 0, cuGraphAddDependencies_v2,
             (struct graph * graph, struct node **from, struct node **to, const void *edges, size_t count),
             (graph, from, to, edges, count))
{
    return do_add_dependencies(graph, from, to, count);
}
ALIAS(cudaGraphAddDependencies_v2, add_edges);

BOTH_APIS(cudaGraphCreate, cuGraphCreate, (struct graph * *graph, unsigned flags), (graph, flags))
{
    REQUIRE(graph && !flags, INVALID_VALUE);
    *graph = graph_create();
    return SUCCESS;
}

BOTH_APIS(cudaGraphClone, cuGraphClone, (struct graph * *clone, const struct graph *graph), (clone, graph))
{
    REQUIRE(clone && handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    *clone = graph_clone(graph);
    return SUCCESS;
}

BOTH_APIS(cudaGraphNodeFindInClone, cuGraphNodeFindInClone,
          (struct node * *result, const struct node *original, const struct graph *clone), (result, original, clone))
{
    return result && (*result = graph_copy_of(clone, original)) ? SUCCESS : INVALID_VALUE;
}

BOTH_APIS(cudaGraphDestroy, cuGraphDestroy, (struct graph * graph), (graph))
{
    return graph_destroy(graph);
}
ALIAS(cudaGraphExecDestroy, cudaGraphDestroy);
DRIVER_ALIAS(cuGraphExecDestroy, cuGraphDestroy);

enum status give_nodes(const node_list *list, struct node **nodes, size_t *count)
{
    REQUIRE(count, INVALID_VALUE);
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < list->count ? list->items[i] : NULL;
    *count = nodes ? MIN(*count, list->count) : list->count;
    return SUCCESS;
}

BOTH_APIS(cudaGraphGetNodes, cuGraphGetNodes, (const struct graph *graph, struct node **nodes, size_t *count),
          (graph, nodes, count))
{
    return handle_is(HANDLE_GRAPH, graph) ? give_nodes(&graph->nodes, nodes, count) : INVALID_VALUE;
}

BOTH_APIS(cudaGraphGetRootNodes, cuGraphGetRootNodes, (const struct graph *graph, struct node **nodes, size_t *count),
          (graph, nodes, count))
{
    node_list roots = {0};
    REQUIRE(handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    VEC_EACH(node, graph->nodes)
        if (!(*node)->dependencies.count)
            VEC_PUSH(roots, *node);
    enum status status = give_nodes(&roots, nodes, count);
    VEC_FREE(roots);
    return status;
}

BOTH_APIS(cudaGraphNodeGetType, cuGraphNodeGetType, (const struct node *node, enum node_kind *kind), (node, kind))
{
    REQUIRE(kind && handle_is(HANDLE_NODE, node), INVALID_VALUE);
    *kind = node->kind;
    return SUCCESS;
}

BOTH_APIS(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,
          (struct graph * *result, const struct graph *graph, uint64_t flags), (result, graph, flags))
{
    return graph_instantiate(result, graph, flags & GRAPH_FREES_ON_LAUNCH);
}

RUNTIME(cudaGraphInstantiate, (struct graph * *result, const struct graph *graph, uint64_t flags),
        (result, graph, flags))
{
    return do_cudaGraphInstantiateWithFlags(result, graph, current_call->version >= 12 ? flags : 0);
}

BOTH_APIS(cudaGraphLaunch, cuGraphLaunch, (struct graph * graph, void *stream), (graph, stream))
{
    return graph_launch(graph, stream);
}
DRIVER_ALIAS(cuGraphLaunch_ptsz, cuGraphLaunch);

BOTH_APIS(cudaGraphUpload, cuGraphUpload, (struct graph * graph), (graph))
{
    return handle_is(HANDLE_GRAPH, graph) ? SUCCESS : INVALID_VALUE;
}
DRIVER_ALIAS(cuGraphUpload_ptsz, cuGraphUpload);

struct update_result {
    int why;
    struct node *node, *from;
};

BOTH_APIS_AS(update_with_result, cudaGraphExecUpdate, 12, 0, cuGraphExecUpdate_v2,
             (struct graph * executable, const struct graph *graph, struct update_result *result),
             (executable, graph, result))
{
    REQUIRE(result, INVALID_VALUE);
    *result = (struct update_result){0};
    return graph_update(executable, graph, &result->why);
}

BOTH_APIS_AS(update_with_reason, cudaGraphExecUpdate, 0, 12, cuGraphExecUpdate,
             (struct graph * executable, const struct graph *graph, struct node **node, int *why),
             (executable, graph, node, why))
{
    REQUIRE(node && why, INVALID_VALUE);
    *node = NULL;
    return graph_update(executable, graph, why);
}

BOTH_APIS(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, (int device), (device))
{
    return device_check(device);
}

BOTH_APIS(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute, (int device, int attribute, uint64_t *value),
          (device, attribute, value))
{
    struct reply reply;
    REQUIRE(value && attribute >= 0 && attribute < 4, INVALID_VALUE);
    CHECK(device_check(device));
    CHECK(exchange(&(struct request){.kind = REQUEST_USAGE, .device = (uint32_t)device}, NULL, &reply, NULL));
    *value = reply.values[1]; // It is never given back, so what is reserved is also the most that has been.
    return SUCCESS;
}

BOTH_APIS(cudaStreamBeginCapture, cuStreamBeginCapture_v2, (void *stream, int mode), (stream, mode))
{
    REQUIRE(mode >= 0 && mode <= 2, INVALID_VALUE);
    return capture_begin(stream, NULL, NULL, 0);
}
DRIVER_ALIAS(cuStreamBeginCapture_v2_ptsz, cuStreamBeginCapture_v2);

BOTH_APIS(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph,
          (void *stream, struct graph *graph, struct node *const *after, const void *edges, size_t count),
          (stream, graph, after, edges, count))
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && (after || !count), INVALID_VALUE);
    return capture_begin(stream, graph, after, count);
}
DRIVER_ALIAS(cuStreamBeginCaptureToGraph_ptsz, cuStreamBeginCaptureToGraph);

BOTH_APIS(cudaStreamEndCapture, cuStreamEndCapture, (void *stream, struct graph **graph), (stream, graph))
{
    return capture_end(stream, graph);
}
DRIVER_ALIAS(cuStreamEndCapture_ptsz, cuStreamEndCapture);

BOTH_APIS(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (int *mode), (mode))
{
    static THREAD_LOCAL int current;
    REQUIRE(mode, INVALID_VALUE);
    int wanted = *mode;
    *mode = current;
    current = wanted;
    return SUCCESS;
}

BOTH_APIS_AS(capture_details, cudaStreamGetCaptureInfo, 13, 0, cuStreamGetCaptureInfo_v3,
             (void *handle, int *state, uint64_t *id, struct graph **graph, struct node ***frontier, const void **edges,
              size_t *count),
             (handle, state, id, graph, frontier, edges, count))
{
    struct stream *stream;
    REQUIRE(state, INVALID_VALUE);
    CHECK(stream_find(handle, &stream));
    *state = stream->capture ? 1 + stream->capture->invalid : 0;
    if (stream->capture && id)
        *id = stream->capture->id;
    if (stream->capture && graph)
        *graph = stream->capture->graph;
    if (frontier)
        *frontier = stream->frontier.items;
    if (edges)
        *edges = NULL;
    if (count)
        *count = stream->frontier.count;
    return SUCCESS;
}
ALIAS(cudaStreamGetCaptureInfo_v3, capture_details);
DRIVER_ALIAS(cuStreamGetCaptureInfo_v3_ptsz, cuStreamGetCaptureInfo_v3);

BOTH_APIS(cudaStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2,
          (void *stream, int *state, uint64_t *id, struct graph **graph, struct node ***frontier, size_t *count),
          (stream, state, id, graph, frontier, count))
{
    return do_capture_details(stream, state, id, graph, frontier, NULL, count);
}
DRIVER_ALIAS(cuStreamGetCaptureInfo_v2_ptsz, cuStreamGetCaptureInfo_v2);

BOTH_APIS_AS(capture_id, cudaStreamGetCaptureInfo, 0, 13, cuStreamGetCaptureInfo,
             (void *stream, int *state, uint64_t *id), (stream, state, id))
{
    return do_capture_details(stream, state, id, NULL, NULL, NULL, NULL);
}
DRIVER_ALIAS(cuStreamGetCaptureInfo_ptsz, cuStreamGetCaptureInfo);

BOTH_APIS(cudaStreamIsCapturing, cuStreamIsCapturing, (void *stream, int *state), (stream, state))
{
    return do_capture_id(stream, state, NULL);
}
DRIVER_ALIAS(cuStreamIsCapturing_ptsz, cuStreamIsCapturing);

BOTH_APIS_AS(set_frontier, cudaStreamUpdateCaptureDependencies, 0, 13, cuStreamUpdateCaptureDependencies,
             (void *handle, struct node **nodes, size_t count, unsigned replaces), (handle, nodes, count, replaces))
{
    struct stream *stream;
    CHECK(stream_find(handle, &stream));
    REQUIRE(stream->capture, ILLEGAL_STATE);
    stream->frontier.count = replaces ? 0 : stream->frontier.count;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(stream->frontier, nodes[i]);
    return SUCCESS;
}
DRIVER_ALIAS(cuStreamUpdateCaptureDependencies_ptsz, cuStreamUpdateCaptureDependencies);

BOTH_APIS_AS(set_frontier_edges, cudaStreamUpdateCaptureDependencies, 13, 0, cuStreamUpdateCaptureDependencies_v2,
             (void *stream, struct node **nodes, const void *edges, size_t count, unsigned replaces),
             (stream, nodes, edges, count, replaces))
{
    return do_set_frontier(stream, nodes, count, replaces);
}
ALIAS(cudaStreamUpdateCaptureDependencies_v2, set_frontier_edges);
DRIVER_ALIAS(cuStreamUpdateCaptureDependencies_v2_ptsz, cuStreamUpdateCaptureDependencies_v2);
