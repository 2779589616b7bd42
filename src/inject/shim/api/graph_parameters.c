// Both APIs: reading the parameters of a graph's nodes, and the attributes of kernel nodes.
#include "cuda/later.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/contexts.h"
#include "inject/shim/graphs.h"
#include "inject/shim/handles.h"
#include "inject/shim/kernels.h"

// The arguments point into the node's own parameters.
BOTH_APIS(cudaGraphKernelNodeGetParams, cuGraphKernelNodeGetParams,
          (struct shim_node * node, cudaKernelNodeParams *result), (node, result))
{
    struct shim_kernel *kernel;
    REQUIRE(result && node_has_type(node, CU_GRAPH_NODE_TYPE_KERNEL), INVALID_VALUE);
    if (node->work.routine)
        refuse(
            "a graph node that was captured from cuBLAS has no kernel without a GPU, so its parameters cannot be read");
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

// This form begins as the first does.
DRIVER_NO_CONTEXT(cuGraphKernelNodeGetParams_v2, (struct shim_node * node, CUDA_KERNEL_NODE_PARAMS_v2 *result),
                  (node, result))
{
    cudaKernelNodeParams first;
    REQUIRE(result, INVALID_VALUE);
    CHECK(do_cudaGraphKernelNodeGetParams(node, &first));

    memcpy(result, &first, sizeof first);
    result->kern = (CUkernel)first.func;
    result->ctx = (CUcontext)current_context();
    return SUCCESS;
}

static size_t pitch_of(struct copy_side side, const struct copy_request *copy)
{
    return side.pitch ? side.pitch : copy->width;
}

static size_t rows_of(struct copy_side side, const struct copy_request *copy)
{
    size_t pitch = pitch_of(side, copy);
    return side.slice_pitch && pitch ? side.slice_pitch / pitch : copy->height;
}

// The node keeps only addresses, so both sides are described as unified memory.
DRIVER_NO_CONTEXT(cuGraphMemcpyNodeGetParams, (const struct shim_node *node, CUDA_MEMCPY3D *result), (node, result))
{
    REQUIRE(result && node_has_type(node, CU_GRAPH_NODE_TYPE_MEMCPY), INVALID_VALUE);
    const struct copy_request *copy = &node->work.request.copy;
    *result = (CUDA_MEMCPY3D){
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
        .srcDevice = copy->from.address,
        .srcPitch = pitch_of(copy->from, copy),
        .srcHeight = rows_of(copy->from, copy),

        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
        .dstDevice = copy->to.address,
        .dstPitch = pitch_of(copy->to, copy),
        .dstHeight = rows_of(copy->to, copy),

        .WidthInBytes = copy->width,
        .Height = copy->height,
        .Depth = copy->depth,
    };
    return SUCCESS;
}

static cudaMemcpyKind direction_of(const struct copy_request *copy)
{
    if (copy->to.must_be_device)
        return copy->from.must_be_device ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice;
    return copy->from.must_be_device ? cudaMemcpyDeviceToHost : cudaMemcpyDefault;
}

static cudaPitchedPtr pitched_pointer_of(struct copy_side side, const struct copy_request *copy)
{
    cudaPitchedPtr pointer = {.ptr = (void *)(uintptr_t)side.address};
    bool is_flat = copy->height * copy->depth == 1 && pitch_of(side, copy) == copy->width;
    if (is_flat)
        return pointer;
    return (cudaPitchedPtr){pointer.ptr, pitch_of(side, copy), copy->width, rows_of(side, copy)};
}

RUNTIME(cudaGraphMemcpyNodeGetParams, (const struct shim_node *node, cudaMemcpy3DParms *result), (node, result))
{
    REQUIRE(result && node_has_type(node, CU_GRAPH_NODE_TYPE_MEMCPY), INVALID_VALUE);
    const struct copy_request *copy = &node->work.request.copy;
    *result = (cudaMemcpy3DParms){.srcPtr = pitched_pointer_of(copy->from, copy),
                                  .dstPtr = pitched_pointer_of(copy->to, copy),
                                  .extent = {copy->width, copy->height, copy->depth},
                                  .kind = direction_of(copy)};
    return SUCCESS;
}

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

static enum status read_event_node(const struct shim_node *node, CUgraphNodeType type, CUevent *event)
{
    REQUIRE(event && node_has_type(node, type), INVALID_VALUE);
    *event = (CUevent)node->work.event;
    return SUCCESS;
}

BOTH_APIS(cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent,
          (const struct shim_node *node, CUevent *event), (node, event))
{
    return read_event_node(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD, event);
}

BOTH_APIS(cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent, (const struct shim_node *node, CUevent *event),
          (node, event))
{
    return read_event_node(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT, event);
}

BOTH_APIS(cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams,
          (const struct shim_node *node, cudaMemAllocNodeParams *result), (node, result))
{
    REQUIRE(result && node_has_type(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC), INVALID_VALUE);
    const struct request *request = &node->work.request;
    *result = (cudaMemAllocNodeParams){.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                     .location = {CU_MEM_LOCATION_TYPE_DEVICE, (int)request->device}},
                                       .bytesize = node->work.allocation_size,
                                       .dptr = (void *)(uintptr_t)request->graph_memory};
    return SUCCESS;
}

BOTH_APIS(cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams, (const struct shim_node *node, void **pointer),
          (node, pointer))
{
    REQUIRE(pointer && node_has_type(node, CU_GRAPH_NODE_TYPE_MEM_FREE), INVALID_VALUE);
    *pointer = (void *)(uintptr_t)node->work.request.memory.address;
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuGraphBatchMemOpNodeGetParams, (const struct shim_node *node, CUDA_BATCH_MEM_OP_NODE_PARAMS *result),
                  (node, result))
{
    REQUIRE(result && node_has_type(node, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP), INVALID_VALUE);
    size_t count = node->work.request.payload_size / sizeof *result->paramArray;
    *result = (CUDA_BATCH_MEM_OP_NODE_PARAMS){(CUcontext)current_context(), (unsigned)count, node->work.parameters};
    return SUCCESS;
}

// Any kind of node

// This is for the kinds that both APIs describe alike.
static enum status describe_node(struct shim_node *node, cudaGraphNodeParams *result)
{
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return do_cudaGraphMemsetNodeGetParams(node, &result->memset);
    case CU_GRAPH_NODE_TYPE_HOST:
        return do_cudaGraphHostNodeGetParams(node, &result->host);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        result->graph.graph = (CUgraph)node->children.items[0];
        return SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return read_event_node(node, node->type, &result->eventWait.event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return do_cudaGraphMemAllocNodeGetParams(node, &result->alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return do_cudaGraphMemFreeNodeGetParams(node, &result->free.dptr);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        result->conditional =
            (cudaConditionalNodeParams){(uintptr_t)node->condition, node->condition_type,
                                        (unsigned)node->children.count, (CUgraph *)node->children.items};
        return SUCCESS;
    default:
        return SUCCESS;
    }
}

RUNTIME(cudaGraphNodeGetParams, (struct shim_node * node, cudaGraphNodeParams *result), (node, result))
{
    REQUIRE(result && handle_is(HANDLE_NODE, node), INVALID_VALUE);
    memset(result, 0, sizeof *result);
    result->type = node->type;

    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return do_cudaGraphKernelNodeGetParams(node, &result->kernel);
    if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        return do_cudaGraphMemcpyNodeGetParams(node, &result->memcpy.copyParams);
    return describe_node(node, result);
}

DRIVER_NO_CONTEXT(cuGraphNodeGetParams, (struct shim_node * node, CUgraphNodeParams *result), (node, result))
{
    REQUIRE(result && handle_is(HANDLE_NODE, node), INVALID_VALUE);
    memset(result, 0, sizeof *result);
    result->type = node->type;

    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return do_cuGraphKernelNodeGetParams_v2(node, &result->kernel);
    if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        return do_cuGraphMemcpyNodeGetParams(node, &result->memcpy.copyParams);
    if (node->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        return do_cuGraphBatchMemOpNodeGetParams(node, &result->memOp);
    return describe_node(node, (cudaGraphNodeParams *)result);
}

// Attributes

static enum status check_attribute_use(const struct shim_node *node, CUlaunchAttributeID id)
{
    REQUIRE(node_has_type(node, CU_GRAPH_NODE_TYPE_KERNEL), INVALID_VALUE);
    if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
        refuse("a kernel node that can be updated from the device is not supported by the virtual GPU");
    if ((int)id == CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE || (int)id == CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE)
        refuse("a kernel node's mode of portability is not supported by the virtual GPU; capture a launch that has it");
    return SUCCESS;
}

BOTH_APIS(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute,
          (const struct shim_node *node, CUlaunchAttributeID id, CUlaunchAttributeValue *value), (node, id, value))
{
    CHECK(check_attribute_use(node, id));
    return attribute_get(&node->work.attributes, OF_KERNEL_NODE, id, value);
}

BOTH_APIS(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute,
          (struct shim_node * node, CUlaunchAttributeID id, const CUlaunchAttributeValue *value), (node, id, value))
{
    CHECK(check_attribute_use(node, id));
    struct work_attributes attributes = node->work.attributes;
    CHECK(attribute_set(&attributes, OF_KERNEL_NODE, id, value));
    return node_set_attributes(node, attributes);
}

BOTH_APIS(cudaGraphKernelNodeCopyAttributes, cuGraphKernelNodeCopyAttributes,
          (struct shim_node * to, const struct shim_node *from), (to, from))
{
    REQUIRE(node_has_type(to, CU_GRAPH_NODE_TYPE_KERNEL) && node_has_type(from, CU_GRAPH_NODE_TYPE_KERNEL),
            INVALID_VALUE);
    return node_set_attributes(to, from->work.attributes);
}
