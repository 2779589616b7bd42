// The runtime API: graphs and stream capture.
#include "shim/runtime.h"

struct kernel_node {
    const void *function;
    struct dim3 grid, block;
    unsigned dynamic_shared;
    void **arguments, **extra;
};

struct fill_node {
    void *to;
    size_t pitch;
    unsigned value, element_size;
    size_t width, height;
};

struct host_node {
    void (*function)(void *data);
    void *data;
};

struct allocation_node {
    struct pool_properties pool;
    const void *access;
    size_t access_count, size;
    void *pointer;
};

static enum status kernel_node_command(const struct kernel_node *node, struct command *command)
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

#define NODE_PLACE struct node **node, struct graph *graph, struct node *const *after, size_t count

// Defines how to add a kind of node, and how to change it in a graph and in an executable graph.
#define NODE_KIND(name, type, make_command) \
    RUNTIME(cudaGraphAdd##name##Node, (NODE_PLACE, const type *parameters), (node, graph, after, count, parameters)) \
    { \
        struct command command; \
        CHECK(make_command(parameters, &command)); \
        return graph_add(graph, after, count, command, node); \
    } \
    RUNTIME(cudaGraph##name##NodeSetParams, (struct node * node, const type *parameters), (node, parameters)) \
    { \
        struct command command; \
        CHECK(make_command(parameters, &command)); \
        return node_set(node, command); \
    } \
    RUNTIME(cudaGraphExec##name##NodeSetParams, (struct graph * graph, struct node * node, const type *parameters), \
            (graph, node, parameters)) \
    { \
        return do_cudaGraph##name##NodeSetParams(graph_copy_of(graph, node), parameters); \
    }

NODE_KIND(Kernel, struct kernel_node, kernel_node_command)
NODE_KIND(Memcpy, struct volume_copy, copy_node_command)
NODE_KIND(Memset, struct fill_node, fill_node_command)
NODE_KIND(Host, struct host_node, host_node_command)

RUNTIME(cudaGraphAddMemcpyNode1D, (NODE_PLACE, void *to, const void *from, size_t size, int direction),
        (node, graph, after, count, to, from, size, direction))
{
    struct copy_request copy = flat_copy(to, from, size);
    CHECK(direct_copy(&copy, direction));
    return graph_add(graph, after, count, copy_command(copy), node);
}

RUNTIME(cudaGraphAddEmptyNode, (NODE_PLACE), (node, graph, after, count))
{
    return graph_add(graph, after, count, (struct command){0}, node);
}

RUNTIME(cudaGraphAddChildGraphNode, (NODE_PLACE, const struct graph *child), (node, graph, after, count, child))
{
    return graph_add_child(graph, after, count, child, node);
}

RUNTIME(cudaGraphAddEventRecordNode, (NODE_PLACE, const struct event *event), (node, graph, after, count, event))
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_VALUE);
    return graph_add(graph, after, count, (struct command){.request = {.kind = REQUEST_RECORD, .values = {event->id}}},
                     node);
}

RUNTIME(cudaGraphAddEventWaitNode, (NODE_PLACE, const struct event *event), (node, graph, after, count, event))
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_VALUE);
    return graph_add(graph, after, count,
                     (struct command){.request = {.kind = REQUEST_WAIT_EVENT, .values = {event->id}}}, node);
}

RUNTIME(cudaGraphAddMemAllocNode, (NODE_PLACE, struct allocation_node *parameters),
        (node, graph, after, count, parameters))
{
    struct command command;
    REQUIRE(parameters, INVALID_VALUE);
    CHECK(graph_memory_command(&parameters->pointer, parameters->size, &command));
    return graph_add(graph, after, count, command, node);
}

RUNTIME(cudaGraphAddMemFreeNode, (NODE_PLACE, void *pointer), (node, graph, after, count, pointer))
{
    return graph_add(graph, after, count, free_command(pointer, 1 << MEMORY_KIND_DEVICE), node);
}

RUNTIME(cudaGraphConditionalHandleCreate, (void **handle, struct graph *graph, unsigned initial, unsigned is_reset),
        (handle, graph, initial, is_reset))
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    CHECK(memory_allocate(handle, sizeof initial, MEMORY_KIND_DEVICE, 0));
    if (is_reset)
        VEC_PUSH(graph->conditions, {*handle, initial});
    return SUCCESS;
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

RUNTIME_AS(add_any_node, cudaGraphAddNode, 0, 13, (NODE_PLACE, struct any_node *any), (node, graph, after, count, any))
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
    refuse("cudaGraphAddNode with a semaphore node (type %d) is not supported by the virtual GPU", any->kind);
}

// Data on an edge only allows more overlap.
RUNTIME_AS(add_node_with_edges, cudaGraphAddNode, 13, 0,
           (struct node * *node, struct graph *graph, struct node *const *after, const void *edges, size_t count,
            struct any_node *any),
           (node, graph, after, edges, count, any))
{
    return do_add_any_node(node, graph, after, count, any);
}
ALIAS(cudaGraphAddNode_v2, add_node_with_edges);

RUNTIME_AS(add_dependencies, cudaGraphAddDependencies, 0, 13,
           (struct graph * graph, struct node **from, struct node **to, size_t count), (graph, from, to, count))
{
    for (size_t i = 0; i < count; i++) {
        REQUIRE(from && to && handle_is(HANDLE_NODE, from[i]) && handle_is(HANDLE_NODE, to[i]), INVALID_VALUE);
        REQUIRE(from[i]->graph == graph && to[i]->graph == graph && from[i] != to[i], INVALID_VALUE);
        VEC_PUSH(to[i]->dependencies, from[i]);
    }
    return SUCCESS;
}

RUNTIME_AS(add_edges, cudaGraphAddDependencies, 13, 0,
           (struct graph * graph, struct node **from, struct node **to, const void *edges, size_t count),
           (graph, from, to, edges, count))
{
    return do_add_dependencies(graph, from, to, count);
}
ALIAS(cudaGraphAddDependencies_v2, add_edges);

RUNTIME(cudaGraphCreate, (struct graph * *graph, unsigned flags), (graph, flags))
{
    REQUIRE(graph && !flags, INVALID_VALUE);
    *graph = graph_create();
    return SUCCESS;
}

RUNTIME(cudaGraphClone, (struct graph * *clone, const struct graph *graph), (clone, graph))
{
    REQUIRE(clone && handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    *clone = graph_clone(graph);
    return SUCCESS;
}

RUNTIME(cudaGraphNodeFindInClone, (struct node * *result, const struct node *original, const struct graph *clone),
        (result, original, clone))
{
    return result && (*result = graph_copy_of(clone, original)) ? SUCCESS : INVALID_VALUE;
}

RUNTIME(cudaGraphDestroy, (struct graph * graph), (graph))
{
    return graph_destroy(graph);
}
ALIAS(cudaGraphExecDestroy, cudaGraphDestroy);

RUNTIME(cudaGraphGetNodes, (const struct graph *graph, struct node **nodes, size_t *count), (graph, nodes, count))
{
    REQUIRE(count && handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->nodes.count ? graph->nodes.items[i] : NULL;
    *count = nodes ? MIN(*count, graph->nodes.count) : graph->nodes.count;
    return SUCCESS;
}

RUNTIME(cudaGraphNodeGetType, (const struct node *node, enum node_kind *kind), (node, kind))
{
    REQUIRE(kind && handle_is(HANDLE_NODE, node), INVALID_VALUE);
    *kind = node->kind;
    return SUCCESS;
}

RUNTIME(cudaGraphInstantiateWithFlags, (struct graph * *result, const struct graph *graph, uint64_t flags),
        (result, graph, flags))
{
    enum { FREE_ON_LAUNCH = 1 };
    return graph_instantiate(result, graph, flags & FREE_ON_LAUNCH);
}

RUNTIME(cudaGraphInstantiate, (struct graph * *result, const struct graph *graph, uint64_t flags),
        (result, graph, flags))
{
    return do_cudaGraphInstantiateWithFlags(result, graph, current_call->version >= 12 ? flags : 0);
}

RUNTIME(cudaGraphLaunch, (struct graph * graph, void *stream), (graph, stream))
{
    return graph_launch(graph, stream);
}

RUNTIME(cudaGraphUpload, (struct graph * graph), (graph))
{
    return handle_is(HANDLE_GRAPH, graph) ? SUCCESS : INVALID_VALUE;
}

struct update_result {
    int why;
    struct node *node, *from;
};

RUNTIME_AS(update_with_result, cudaGraphExecUpdate, 12, 0,
           (struct graph * executable, const struct graph *graph, struct update_result *result),
           (executable, graph, result))
{
    REQUIRE(result, INVALID_VALUE);
    *result = (struct update_result){0};
    return graph_update(executable, graph, &result->why);
}

RUNTIME_AS(update_with_reason, cudaGraphExecUpdate, 0, 12,
           (struct graph * executable, const struct graph *graph, struct node **node, int *why),
           (executable, graph, node, why))
{
    REQUIRE(node && why, INVALID_VALUE);
    *node = NULL;
    return graph_update(executable, graph, why);
}

RUNTIME(cudaDeviceGraphMemTrim, (int device), (device))
{
    return device_check(device);
}

RUNTIME(cudaDeviceGetGraphMemAttribute, (int device, int attribute, uint64_t *value), (device, attribute, value))
{
    struct reply reply;
    REQUIRE(value && attribute >= 0 && attribute < 4, INVALID_VALUE);
    CHECK(device_check(device));
    CHECK(exchange(&(struct request){.kind = REQUEST_USAGE, .device = (uint32_t)device}, NULL, &reply, NULL));
    *value = reply.values[1]; // It is never given back, so what is reserved is also the most that has been.
    return SUCCESS;
}

RUNTIME(cudaStreamBeginCapture, (void *stream, int mode), (stream, mode))
{
    REQUIRE(mode >= 0 && mode <= 2, INVALID_VALUE);
    return capture_begin(stream, NULL, NULL, 0);
}

RUNTIME(cudaStreamBeginCaptureToGraph,
        (void *stream, struct graph *graph, struct node *const *after, const void *edges, size_t count),
        (stream, graph, after, edges, count))
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && (after || !count), INVALID_VALUE);
    return capture_begin(stream, graph, after, count);
}

RUNTIME(cudaStreamEndCapture, (void *stream, struct graph **graph), (stream, graph))
{
    return capture_end(stream, graph);
}

RUNTIME(cudaThreadExchangeStreamCaptureMode, (int *mode), (mode))
{
    static THREAD_LOCAL int current;
    REQUIRE(mode, INVALID_VALUE);
    int wanted = *mode;
    *mode = current;
    current = wanted;
    return SUCCESS;
}

RUNTIME_AS(capture_details, cudaStreamGetCaptureInfo, 13, 0,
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

RUNTIME(cudaStreamGetCaptureInfo_v2,
        (void *stream, int *state, uint64_t *id, struct graph **graph, struct node ***frontier, size_t *count),
        (stream, state, id, graph, frontier, count))
{
    return do_capture_details(stream, state, id, graph, frontier, NULL, count);
}

RUNTIME_AS(capture_id, cudaStreamGetCaptureInfo, 0, 13, (void *stream, int *state, uint64_t *id), (stream, state, id))
{
    return do_capture_details(stream, state, id, NULL, NULL, NULL, NULL);
}

RUNTIME(cudaStreamIsCapturing, (void *stream, int *state), (stream, state))
{
    return do_capture_id(stream, state, NULL);
}

RUNTIME_AS(set_frontier, cudaStreamUpdateCaptureDependencies, 0, 13,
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

RUNTIME_AS(set_frontier_edges, cudaStreamUpdateCaptureDependencies, 13, 0,
           (void *stream, struct node **nodes, const void *edges, size_t count, unsigned replaces),
           (stream, nodes, edges, count, replaces))
{
    return do_set_frontier(stream, nodes, count, replaces);
}
