// The driver API: the graph calls whose forms differ from the runtime's.
#include "inject/shim/api/graph_nodes.h"
#include "inject/shim/calls.h"
#include "inject/shim/executable_graphs.h"
#include "inject/shim/graphs.h"
#include "inject/shim/handles.h"
#include "inject/shim/kernels.h"
#include "inject/shim/transfers.h"
#include "inject/shim/work.h"

static enum status kernel_node_work(const CUDA_KERNEL_NODE_PARAMS_v2 *node, struct work_item *work)
{
    REQUIRE(node, INVALID_VALUE);
    const void *function = node->func ? (const void *)node->func : node->kern;
    struct launch_description launch = {function, GRID_OF(node), BLOCK_OF(node), node->sharedMemBytes,
                                        .arguments = {node->kernelParams, node->extra}};
    return make_launch_work(&launch, work);
}

static enum status copy_node_work(const CUDA_MEMCPY3D *node, struct work_item *work)
{
    *work = copy_work((struct copy_request){0});
    return read_driver_copy(node, &work->request.copy);
}

NODE_CALLS(IN_DRIVER, Kernel, _v2, CUDA_KERNEL_NODE_PARAMS_v2, kernel_node_work)
NODE_CALLS(IN_DRIVER, Memcpy, , CUDA_MEMCPY3D, copy_node_work)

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

DRIVER_NO_CONTEXT(cuGraphAddNode, (NODE_PLACE, CUgraphNodeParams *description),
                  (node, graph, after, count, description))
{
    REQUIRE(description, INVALID_VALUE);
    if (description->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return do_cuGraphAddKernelNode_v2(node, graph, after, count, &description->kernel);
    if (description->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        return do_cuGraphAddMemcpyNode(node, graph, after, count, &description->memcpy.copyParams);

    // The other kinds of node are described as in the runtime.
    return add_described_node(node, graph, after, count, (cudaGraphNodeParams *)description);
}

DRIVER_NO_CONTEXT(cuGraphAddNode_v2,
                  (struct shim_node * *node, struct shim_graph *graph, struct shim_node *const *after,
                   const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *description),
                  (node, graph, after, edges, count, description))
{
    return do_cuGraphAddNode(node, graph, after, count, description);
}

DRIVER_NO_CONTEXT(cuGraphConditionalHandleCreate,
                  (void **handle, struct shim_graph *graph, const void *context, unsigned initial, unsigned is_reset),
                  (handle, graph, context, initial, is_reset))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context), INVALID_VALUE);
    return graph_add_condition(graph, initial, is_reset, handle);
}

// The parameters that follow are for describing a failure.
DRIVER_NO_CONTEXT(cuGraphInstantiate, (struct shim_graph * *result, const struct shim_graph *graph), (result, graph))
{
    return graph_instantiate(result, graph, 0);
}
DRIVER_ALIAS(cuGraphInstantiate_v2, cuGraphInstantiate);
