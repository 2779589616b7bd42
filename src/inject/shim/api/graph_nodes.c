// Both APIs: adding nodes to a graph, and setting their parameters.
#include "inject/shim/api/graph_nodes.h"

#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/devices.h"
#include "inject/shim/events.h"
#include "inject/shim/handles.h"
#include "inject/shim/kernels.h"
#include "inject/shim/memory.h"
#include "inject/shim/modules.h"
#include "inject/shim/transfers.h"

enum status make_kernel_node_work(const struct launch_description *launch, struct work_item *work)
{
    CHECK(make_launch_work(launch, work));
    work->attributes = DEFAULT_ATTRIBUTES;
    return SUCCESS;
}

static enum status kernel_node_work(const cudaKernelNodeParams *node, struct work_item *work)
{
    REQUIRE(node, INVALID_VALUE);
    struct launch_description launch = {node->func, node->gridDim, node->blockDim, node->sharedMemBytes,
                                        .arguments = {node->kernelParams, node->extra}};
    return make_kernel_node_work(&launch, work);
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

static enum status record_node_work(struct shim_event *event, struct work_item *work)
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_VALUE);
    *work = event_work(REQUEST_RECORD, event);
    return SUCCESS;
}

static enum status wait_node_work(struct shim_event *event, struct work_item *work)
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_VALUE);
    *work = event_work(REQUEST_WAIT_EVENT, event);
    return SUCCESS;
}

NODE_CALLS(IN_BOTH_APIS, Kernel, , cudaKernelNodeParams, kernel_node_work)
NODE_CALLS(IN_RUNTIME, Memcpy, , cudaMemcpy3DParms, copy_node_work)
NODE_CALLS(IN_BOTH_APIS, Memset, , cudaMemsetParams, fill_node_work)
NODE_CALLS(IN_BOTH_APIS, Host, , cudaHostNodeParams, host_node_work)
NODE_CALLS_NAMED(IN_BOTH_APIS, EventRecord, Event, , struct shim_event, record_node_work)
NODE_CALLS_NAMED(IN_BOTH_APIS, EventWait, Event, , struct shim_event, wait_node_work)

BOTH_APIS(cudaGraphAddEmptyNode, cuGraphAddEmptyNode, (NODE_PLACE), (node, graph, after, count))
{
    return graph_add(GIVEN_PLACE, (struct work_item){0});
}

BOTH_APIS(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, (NODE_PLACE, struct shim_graph *child),
          (node, graph, after, count, child))
{
    return graph_add_child(GIVEN_PLACE, child, false);
}

BOTH_APIS(cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams,
          (struct shim_graph * graph, const struct shim_node *node, const struct shim_graph *child),
          (graph, node, child))
{
    return graph_update_child(graph, node, child);
}

static enum status add_allocation(struct node_place place, cudaMemAllocNodeParams *parameters)
{
    REQUIRE(parameters && parameters->poolProps.allocType == CU_MEM_ALLOCATION_TYPE_PINNED, INVALID_VALUE);
    CUmemLocation location = parameters->poolProps.location;
    REQUIRE(location.type == CU_MEM_LOCATION_TYPE_DEVICE && device_check(location.id) == SUCCESS, INVALID_VALUE);

    struct work_item work;
    unsigned previous = switch_device((unsigned)location.id);
    enum status status = make_allocation_work(&parameters->dptr, parameters->bytesize, &work);
    switch_device(previous);
    return status == SUCCESS ? graph_add(place, work) : status;
}

BOTH_APIS(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode, (NODE_PLACE, cudaMemAllocNodeParams *parameters),
          (node, graph, after, count, parameters))
{
    return add_allocation(GIVEN_PLACE, parameters);
}

static enum status add_free(struct node_place place, void *pointer)
{
    return graph_add(place, free_work(pointer, KIND_BIT(MEMORY_KIND_DEVICE)));
}

BOTH_APIS(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, (NODE_PLACE, void *pointer),
          (node, graph, after, count, pointer))
{
    return add_free(GIVEN_PLACE, pointer);
}

RUNTIME(cudaGraphConditionalHandleCreate,
        (void **handle, struct shim_graph *graph, unsigned initial, unsigned is_reset),
        (handle, graph, initial, is_reset))
{
    return graph_add_condition(graph, initial, is_reset, handle);
}

RUNTIME(cudaGraphConditionalHandleCreate_v2,
        (void **handle, struct shim_graph *graph, const void *context, unsigned initial, unsigned is_reset),
        (handle, graph, context, initial, is_reset))
{
    REQUIRE(!context || handle_is(HANDLE_CONTEXT, context), INVALID_VALUE);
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

static enum status add_conditional(struct node_place place, cudaConditionalNodeParams *parameters)
{
    REQUIRE(parameters->size && parameters->size <= most_bodies(parameters->type), INVALID_VALUE);
    CHECK(graph_add(place, (struct work_item){0}));

    struct shim_node *added = *place.result;
    added->type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    added->condition = (void *)(uintptr_t)parameters->handle;
    added->condition_type = parameters->type;
    while (added->children.count < parameters->size) {
        VEC_PUSH(added->children, graph_create());
        VEC_LAST(added->children)->is_child = true;
    }

    parameters->phGraph_out = (CUgraph *)added->children.items;
    return SUCCESS;
}

enum status make_described_work(const cudaGraphNodeParams *description, struct work_item *work)
{
    switch (description->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return kernel_node_work(&description->kernel, work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return copy_node_work(&description->memcpy.copyParams, work);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return fill_node_work(&description->memset, work);
    case CU_GRAPH_NODE_TYPE_HOST:
        return host_node_work(&description->host, work);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        *work = (struct work_item){0};
        return SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return wait_node_work((struct shim_event *)description->eventWait.event, work);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return record_node_work((struct shim_event *)description->eventRecord.event, work);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        refuse("a graph node for external semaphores is not supported by the virtual GPU");
    default:
        return INVALID_VALUE;
    }
}

static bool is_well_formed(const cudaGraphNodeParams *description)
{
    return description && !description->reserved0[0] && !description->reserved0[1] && !description->reserved0[2];
}

enum status add_described_node(struct node_place place, cudaGraphNodeParams *description, work_maker *make_work)
{
    struct work_item work;
    REQUIRE(is_well_formed(description), INVALID_VALUE);
    switch (description->type) {
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return graph_add_child(place, (struct shim_graph *)description->graph.graph,
                               description->graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return add_allocation(place, &description->alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return add_free(place, description->free.dptr);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return add_conditional(place, &description->conditional);
    default:
        CHECK(make_work(description, &work));
        return graph_add(place, work);
    }
}

enum status set_described_node(struct shim_graph *executable, struct shim_node *node,
                               const cudaGraphNodeParams *description, work_maker *make_work)
{
    struct work_item work;
    REQUIRE(is_well_formed(description) && node_has_type(node, description->type), INVALID_VALUE);
    const struct shim_graph *child = (const struct shim_graph *)description->graph.graph;

    switch (description->type) {
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return executable ? graph_update_child(executable, node, child) : node_set_child(node, child);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return NOT_SUPPORTED;
    default:
        CHECK(make_work(description, &work));
        return executable ? graph_update_work(executable, node, work) : node_set_work(node, work);
    }
}

RUNTIME_AS(add_node, cudaGraphAddNode, 0, 13, (NODE_PLACE, cudaGraphNodeParams *description),
           (node, graph, after, count, description))
{
    return add_described_node(GIVEN_PLACE, description, make_described_work);
}

RUNTIME_AS(add_node_with_edges, cudaGraphAddNode, 13, 0, (NODE_PLACE_WITH_DATA, cudaGraphNodeParams *description),
           (node, graph, after, data, count, description))
{
    return add_described_node(GIVEN_PLACE_WITH_DATA, description, make_described_work);
}
RUNTIME_ALIAS(cudaGraphAddNode_v2, add_node_with_edges);

RUNTIME(cudaGraphNodeSetParams, (struct shim_node * node, const cudaGraphNodeParams *description), (node, description))
{
    return set_described_node(NULL, node, description, make_described_work);
}

RUNTIME(cudaGraphExecNodeSetParams,
        (struct shim_graph * graph, struct shim_node *node, const cudaGraphNodeParams *description),
        (graph, node, description))
{
    REQUIRE(graph, INVALID_VALUE);
    return set_described_node(graph, node, description, make_described_work);
}

// Defines the three calls that add or change a flat copy. The body fills in `copy`.
#define COPY_NODE(form, parameters, arguments) \
    static enum status describe_##form(SPREAD parameters, cudaMemcpyKind direction, struct copy_request *copy); \
    RUNTIME(cudaGraphAddMemcpyNode##form, (NODE_PLACE, SPREAD parameters, cudaMemcpyKind direction), \
            (node, graph, after, count, SPREAD arguments, direction)) \
    { \
        struct copy_request copy; \
        CHECK(describe_##form(SPREAD arguments, direction, &copy)); \
        return graph_add(GIVEN_PLACE, copy_work(copy)); \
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
        struct copy_request copy; \
        CHECK(describe_##form(SPREAD arguments, direction, &copy)); \
        return graph_update_work(graph, node, copy_work(copy)); \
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
