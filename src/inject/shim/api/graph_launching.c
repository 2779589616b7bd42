// Both APIs: creating, instantiating, updating and launching whole graphs.
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/devices.h"
#include "inject/shim/executable_graphs.h"
#include "inject/shim/graphs.h"
#include "inject/shim/handles.h"

BOTH_APIS(cudaGraphCreate, cuGraphCreate, (struct shim_graph * *graph, unsigned flags), (graph, flags))
{
    REQUIRE(graph && !flags, INVALID_VALUE);
    *graph = graph_create();
    return SUCCESS;
}

BOTH_APIS(cudaGraphClone, cuGraphClone, (struct shim_graph * *clone, const struct shim_graph *graph), (clone, graph))
{
    REQUIRE(clone && handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    *clone = graph_clone(graph);
    return SUCCESS;
}

BOTH_APIS(cudaGraphNodeFindInClone, cuGraphNodeFindInClone,
          (struct shim_node * *result, const struct shim_node *original, const struct shim_graph *clone),
          (result, original, clone))
{
    REQUIRE(result, INVALID_VALUE);
    *result = graph_find_copy(clone, original);
    return *result ? SUCCESS : INVALID_VALUE;
}

BOTH_APIS(cudaGraphDestroy, cuGraphDestroy, (struct shim_graph * graph), (graph))
{
    return graph_destroy(graph);
}
RUNTIME_ALIAS(cudaGraphExecDestroy, cudaGraphDestroy);
DRIVER_ALIAS(cuGraphExecDestroy, cuGraphDestroy);

BOTH_APIS(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,
          (struct shim_graph * *result, const struct shim_graph *graph, uint64_t flags), (result, graph, flags))
{
    return graph_instantiate(result, graph, flags);
}

// In CUDA 11 the third parameter is not flags, but is for describing a failure.
RUNTIME(cudaGraphInstantiate, (struct shim_graph * *result, const struct shim_graph *graph, uint64_t flags),
        (result, graph, flags))
{
    return do_cudaGraphInstantiateWithFlags(result, graph, current_call->version >= 12 ? flags : 0);
}

BOTH_APIS(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams,
          (struct shim_graph * *result, const struct shim_graph *graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
          (result, graph, parameters))
{
    REQUIRE(parameters, INVALID_VALUE);
    enum status status = graph_instantiate(result, graph, parameters->flags);
    parameters->hErrNode_out = NULL;
    parameters->result_out = status == SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
    return status;
}
DRIVER_ALIAS(cuGraphInstantiateWithParams_ptsz, cuGraphInstantiateWithParams);

BOTH_APIS(cudaGraphLaunch, cuGraphLaunch, (struct shim_graph * graph, CUstream stream), (graph, stream))
{
    return graph_launch(graph, stream);
}
DRIVER_ALIAS(cuGraphLaunch_ptsz, cuGraphLaunch);

BOTH_APIS(cudaGraphUpload, cuGraphUpload, (struct shim_graph * graph), (graph))
{
    return handle_is(HANDLE_GRAPH, graph) ? SUCCESS : INVALID_VALUE;
}
DRIVER_ALIAS(cuGraphUpload_ptsz, cuGraphUpload);

BOTH_APIS_AS(update_with_info, cudaGraphExecUpdate, 12, 0, cuGraphExecUpdate_v2,
             (struct shim_graph * executable, const struct shim_graph *graph, cudaGraphExecUpdateResultInfo *info),
             (executable, graph, info))
{
    REQUIRE(info, INVALID_VALUE);
    *info = (cudaGraphExecUpdateResultInfo){0};
    return graph_update(executable, graph, &info->result);
}

BOTH_APIS_AS(update_with_result, cudaGraphExecUpdate, 0, 12, cuGraphExecUpdate,
             (struct shim_graph * executable, const struct shim_graph *graph, struct shim_node **node,
              CUgraphExecUpdateResult *result),
             (executable, graph, node, result))
{
    REQUIRE(node && result, INVALID_VALUE);
    *node = NULL;
    return graph_update(executable, graph, result);
}

BOTH_APIS(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, (int device), (device))
{
    return device_check(device);
}

BOTH_APIS(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute, (int device, int attribute, uint64_t *value),
          (device, attribute, value))
{
    struct reply reply;
    REQUIRE(value && attribute >= 0 && attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, INVALID_VALUE);
    CHECK(device_check(device));
    CHECK(exchange(&(struct request){.kind = REQUEST_USAGE, .device = (uint32_t)device}, NULL, &reply, NULL));

    // A graph's memory is never given back, so all four attributes have the same value.
    *value = reply.usage.graph_bytes;
    return SUCCESS;
}
