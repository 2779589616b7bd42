// Both APIs: adding nodes to a graph, and setting their parameters.
#include "inject/shim/api/graph_nodes.h"

#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/events.h"
#include "inject/shim/handles.h"
#include "inject/shim/kernels.h"
#include "inject/shim/memory.h"
#include "inject/shim/modules.h"
#include "inject/shim/transfers.h"

static enum status kernel_node_work(const cudaKernelNodeParams *node, struct work_item *work)
{
    REQUIRE(node, INVALID_VALUE);
    struct launch_description launch = {node->func, node->gridDim, node->blockDim, node->sharedMemBytes,
                                        .arguments = {node->kernelParams, node->extra}};
    return make_launch_work(&launch, work);
}

static enum status copy_node_work(const cudaMemcpy3DParms *node, struct work_item *work)
{
    *work = copy_work((struct copy_request){0});
    return read_runtime_copy(node, &work->request.copy);
}

static enum status fill_node_work(const cudaMemsetParams *node, struct work_item *work)
{
    REQUIRE(node && (node->elementSize == 1 || node->elementSize == 2 || node->elementSize == 4), INVALID_VALUE);
    *work = fill_work((struct fill_request){.address = node->dst,
                                            .pitch = node->pitch,
                                            .width = node->width,
                                            .height = node->height,
                                            .value = node->value,
                                            .element_size = node->elementSize});
    return SUCCESS;
}

static enum status host_node_work(const cudaHostNodeParams *node, struct work_item *work)
{
    REQUIRE(node && node->fn, INVALID_VALUE);
    *work = host_call_work((struct stream_host_call){.function = node->fn, .data = node->userData});
    return SUCCESS;
}

NODE_CALLS(IN_BOTH_APIS, Kernel, , cudaKernelNodeParams, kernel_node_work)
NODE_CALLS(IN_RUNTIME, Memcpy, , cudaMemcpy3DParms, copy_node_work)
NODE_CALLS(IN_BOTH_APIS, Memset, , cudaMemsetParams, fill_node_work)
NODE_CALLS(IN_BOTH_APIS, Host, , cudaHostNodeParams, host_node_work)

BOTH_APIS(cudaGraphAddEmptyNode, cuGraphAddEmptyNode, (NODE_PLACE), (node, graph, after, count))
{
    return graph_add(graph, after, count, (struct work_item){0}, node);
}

BOTH_APIS(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, (NODE_PLACE, const struct shim_graph *child),
          (node, graph, after, count, child))
{
    return graph_add_child(graph, after, count, child, node);
}

BOTH_APIS(cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode, (NODE_PLACE, const struct shim_event *event),
          (node, graph, after, count, event))
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_VALUE);
    return graph_add(graph, after, count, event_work(REQUEST_RECORD, event->id), node);
}

BOTH_APIS(cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode, (NODE_PLACE, const struct shim_event *event),
          (node, graph, after, count, event))
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_VALUE);
    return graph_add(graph, after, count, event_work(REQUEST_WAIT_EVENT, event->id), node);
}

BOTH_APIS(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode, (NODE_PLACE, cudaMemAllocNodeParams *parameters),
          (node, graph, after, count, parameters))
{
    struct work_item work;
    REQUIRE(parameters, INVALID_VALUE);
    CHECK(make_allocation_work(&parameters->dptr, parameters->bytesize, &work));
    return graph_add(graph, after, count, work, node);
}

BOTH_APIS(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, (NODE_PLACE, void *pointer),
          (node, graph, after, count, pointer))
{
    return graph_add(graph, after, count, free_work(pointer, KIND_BIT(MEMORY_KIND_DEVICE)), node);
}

RUNTIME(cudaGraphConditionalHandleCreate,
        (void **handle, struct shim_graph *graph, unsigned initial, unsigned is_reset),
        (handle, graph, initial, is_reset))
{
    return graph_add_condition(graph, initial, is_reset, handle);
}

static unsigned most_bodies(CUgraphConditionalNodeType type)
{
    switch (type) {
    case CU_GRAPH_COND_TYPE_IF:
        return 2;
    case CU_GRAPH_COND_TYPE_WHILE:
        return 1;
    case CU_GRAPH_COND_TYPE_SWITCH:
        return UINT16_MAX;
    default:
        return 0;
    }
}

static enum status add_conditional(NODE_PLACE, cudaConditionalNodeParams *parameters)
{
    REQUIRE(parameters->size && parameters->size <= most_bodies(parameters->type), INVALID_VALUE);
    CHECK(graph_add(graph, after, count, (struct work_item){0}, node));

    struct shim_node *added = *node;
    added->type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    added->condition = (void *)(uintptr_t)parameters->handle;
    added->condition_type = parameters->type;
    while (added->children.count < parameters->size)
        VEC_PUSH(added->children, graph_create());

    parameters->phGraph_out = (CUgraph *)added->children.items;
    return SUCCESS;
}

enum status add_described_node(NODE_PLACE, cudaGraphNodeParams *description)
{
    REQUIRE(description, INVALID_VALUE);
    switch (description->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return do_cudaGraphAddKernelNode(node, graph, after, count, &description->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return do_cudaGraphAddMemcpyNode(node, graph, after, count, &description->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return do_cudaGraphAddMemsetNode(node, graph, after, count, &description->memset);
    case CU_GRAPH_NODE_TYPE_HOST:
        return do_cudaGraphAddHostNode(node, graph, after, count, &description->host);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return graph_add_child(graph, after, count, (struct shim_graph *)description->graph.graph, node);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return do_cudaGraphAddEmptyNode(node, graph, after, count);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return do_cudaGraphAddEventWaitNode(node, graph, after, count,
                                            (struct shim_event *)description->eventWait.event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return do_cudaGraphAddEventRecordNode(node, graph, after, count,
                                              (struct shim_event *)description->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return do_cudaGraphAddMemAllocNode(node, graph, after, count, &description->alloc);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return add_conditional(node, graph, after, count, &description->conditional);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return do_cudaGraphAddMemFreeNode(node, graph, after, count, description->free.dptr);
    }
    refuse("a graph node for semaphores or memory operations (type %d) is not supported by the virtual GPU",
           description->type);
}

RUNTIME_AS(add_node, cudaGraphAddNode, 0, 13, (NODE_PLACE, cudaGraphNodeParams *description),
           (node, graph, after, count, description))
{
    return add_described_node(node, graph, after, count, description);
}

// Data on an edge only allows more overlap.
RUNTIME_AS(add_node_with_edges, cudaGraphAddNode, 13, 0,
           (struct shim_node * *node, struct shim_graph *graph, struct shim_node *const *after,
            const CUgraphEdgeData *edges, size_t count, cudaGraphNodeParams *description),
           (node, graph, after, edges, count, description))
{
    return add_described_node(node, graph, after, count, description);
}
RUNTIME_ALIAS(cudaGraphAddNode_v2, add_node_with_edges);

// Defines the three calls that add or change a flat copy. The body fills in `copy`.
#define COPY_NODE(form, parameters, arguments) \
    static enum status describe_##form(SPREAD parameters, cudaMemcpyKind direction, struct copy_request *copy); \
    RUNTIME(cudaGraphAddMemcpyNode##form, (NODE_PLACE, SPREAD parameters, cudaMemcpyKind direction), \
            (node, graph, after, count, SPREAD arguments, direction)) \
    { \
        struct copy_request copy; \
        CHECK(describe_##form(SPREAD arguments, direction, &copy)); \
        return graph_add(graph, after, count, copy_work(copy), node); \
    } \
    RUNTIME(cudaGraphMemcpyNodeSetParams##form, \
            (struct shim_node * node, SPREAD parameters, cudaMemcpyKind direction), \
            (node, SPREAD arguments, direction)) \
    { \
        struct copy_request copy; \
        CHECK(describe_##form(SPREAD arguments, direction, &copy)); \
        return node_set_work(node, copy_work(copy)); \
    } \
    RUNTIME(cudaGraphExecMemcpyNodeSetParams##form, \
            (struct shim_graph * graph, struct shim_node * node, SPREAD parameters, cudaMemcpyKind direction), \
            (graph, node, SPREAD arguments, direction)) \
    { \
        return do_cudaGraphMemcpyNodeSetParams##form(graph_find_copy(graph, node), SPREAD arguments, direction); \
    } \
    static enum status describe_##form(SPREAD parameters, cudaMemcpyKind direction, struct copy_request *copy)

COPY_NODE(1D, (void *to, const void *from, size_t size), (to, from, size))
{
    *copy = flat_copy(to, from, size);
    return copy_apply_direction(copy, direction);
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
