// The driver API: the graph calls whose forms differ from the runtime's.
#include "inject/shim/api/graph_nodes.h"
#include "inject/shim/calls.h"
#include "inject/shim/executable_graphs.h"
#include "inject/shim/graphs.h"
#include "inject/shim/handles.h"
#include "inject/shim/kernels.h"
#include "inject/shim/transfers.h"
#include "inject/shim/word_operations.h"

static enum status kernel_node_work(const CUDA_KERNEL_NODE_PARAMS_v2 *node, struct work_item *work)
{
    REQUIRE(node, INVALID_VALUE);
    const void *function = node->func ? (const void *)node->func : node->kern;
    struct launch_description launch = {function, GRID_OF(node), BLOCK_OF(node), node->sharedMemBytes,
                                        .arguments = {node->kernelParams, node->extra}};
    return make_kernel_node_work(&launch, work);
}

static enum status copy_node_work(const CUDA_MEMCPY3D *node, struct work_item *work)
{
    *work = copy_work((struct copy_request){0});
    return read_driver_copy(node, &work->request.copy);
}

static enum status word_node_work(const CUDA_BATCH_MEM_OP_NODE_PARAMS *node, struct work_item *work)
{
    REQUIRE(node && !node->flags, INVALID_VALUE);
    return make_word_work(node->paramArray, node->count, work);
}

NODE_CALLS(IN_DRIVER, Kernel, _v2, CUDA_KERNEL_NODE_PARAMS_v2, kernel_node_work)
NODE_CALLS(IN_DRIVER, Memcpy, , CUDA_MEMCPY3D, copy_node_work)
NODE_CALLS(IN_DRIVER, BatchMemOp, , CUDA_BATCH_MEM_OP_NODE_PARAMS, word_node_work)

static enum status make_driver_work(const cudaGraphNodeParams *description, struct work_item *work)
{
    const CUgraphNodeParams *own = (const CUgraphNodeParams *)description;
    switch (own->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return kernel_node_work(&own->kernel, work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return copy_node_work(&own->memcpy.copyParams, work);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return word_node_work(&own->memOp, work);
    default:
        return make_described_work(description, work);
    }
}

DRIVER_NO_CONTEXT(cuGraphAddNode, (NODE_PLACE, cudaGraphNodeParams *description),
                  (node, graph, after, count, description))
{
    return add_described_node(GIVEN_PLACE, description, make_driver_work);
}

DRIVER_NO_CONTEXT(cuGraphAddNode_v2, (NODE_PLACE_WITH_DATA, cudaGraphNodeParams *description),
                  (node, graph, after, data, count, description))
{
    return add_described_node(GIVEN_PLACE_WITH_DATA, description, make_driver_work);
}

DRIVER_NO_CONTEXT(cuGraphNodeSetParams, (struct shim_node * node, const cudaGraphNodeParams *description),
                  (node, description))
{
    return set_described_node(NULL, node, description, make_driver_work);
}

DRIVER_NO_CONTEXT(cuGraphExecNodeSetParams,
                  (struct shim_graph * graph, struct shim_node *node, const cudaGraphNodeParams *description),
                  (graph, node, description))
{
    REQUIRE(graph, INVALID_VALUE);
    return set_described_node(graph, node, description, make_driver_work);
}

DRIVER_NO_CONTEXT(cuGraphConditionalHandleCreate,
                  (void **handle, struct shim_graph *graph, const void *context, unsigned initial, unsigned is_reset),
                  (handle, graph, context, initial, is_reset))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context), INVALID_VALUE);
    return graph_add_condition(graph, initial, is_reset, handle);
}

// The parameters that follow are for describing a failure.
DRIVER_NO_CONTEXT(cuGraphInstantiate, (struct shim_graph * *result, struct shim_graph *graph), (result, graph))
{
    return graph_instantiate(result, graph, 0);
}
DRIVER_ALIAS(cuGraphInstantiate_v2, cuGraphInstantiate);
