// Both APIs: creating, instantiating, updating and launching whole graphs.
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/devices.h"
#include "inject/shim/executable_graphs.h"
#include "inject/shim/graph_updates.h"
#include "inject/shim/stream_capture.h"

BOTH_APIS(cudaGraphCreate, cuGraphCreate, (struct shim_graph * *graph, unsigned flags), (graph, flags))
{
    REQUIRE(graph && !flags, INVALID_VALUE);
    *graph = graph_create();
    return SUCCESS;
}

BOTH_APIS(cudaGraphClone, cuGraphClone, (struct shim_graph * *clone, const struct shim_graph *graph), (clone, graph))
{
    REQUIRE(clone && is_plain_graph(graph), INVALID_VALUE);
    REQUIRE(!graph_has_memory_nodes(graph), NOT_SUPPORTED);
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
    REQUIRE(is_plain_graph(graph) && !graph->is_child, INVALID_VALUE);
    REQUIRE(!graph->is_captured, ILLEGAL_STATE);
    graph_destroy(graph);
    return SUCCESS;
}

BOTH_APIS(cudaGraphExecDestroy, cuGraphExecDestroy, (struct shim_graph * graph), (graph))
{
    REQUIRE(is_executable_graph(graph), INVALID_VALUE);
    CHECK(captures_allow_unsafe_call());
    graph_destroy(graph);
    return SUCCESS;
}

BOTH_APIS(cudaGraphGetId, cuGraphGetId, (const struct shim_graph *graph, int *id), (graph, id))
{
    REQUIRE(is_plain_graph(graph), INVALID_VALUE);
    return store_result(id, (int)graph->id);
}

BOTH_APIS(cudaGraphExecGetId, cuGraphExecGetId, (const struct shim_graph *graph, int *id), (graph, id))
{
    REQUIRE(is_executable_graph(graph), INVALID_VALUE);
    return store_result(id, (int)graph->id);
}

// A GPU's driver gives back only these two.
BOTH_APIS(cudaGraphExecGetFlags, cuGraphExecGetFlags, (const struct shim_graph *graph, uint64_t *flags), (graph, flags))
{
    REQUIRE(flags && is_executable_graph(graph), INVALID_VALUE);
    *flags =
        graph->flags & (CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
    return SUCCESS;
}

BOTH_APIS(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,
          (struct shim_graph * *result, struct shim_graph *graph, uint64_t flags), (result, graph, flags))
{
    return graph_instantiate(result, graph, flags);
}

// In CUDA 11 the third parameter is not flags, but is for describing a failure.
RUNTIME(cudaGraphInstantiate, (struct shim_graph * *result, struct shim_graph *graph, uint64_t flags),
        (result, graph, flags))
{
    return do_cudaGraphInstantiateWithFlags(result, graph, current_call->version >= 12 ? flags : 0);
}

BOTH_APIS(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams,
          (struct shim_graph * *result, struct shim_graph *graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
          (result, graph, parameters))
{
    return graph_instantiate_with(result, graph, parameters);
}
DRIVER_ALIAS(cuGraphInstantiateWithParams_ptsz, cuGraphInstantiateWithParams);

BOTH_APIS(cudaGraphLaunch, cuGraphLaunch, (struct shim_graph * graph, CUstream stream), (graph, stream))
{
    return graph_launch(graph, stream);
}
DRIVER_ALIAS(cuGraphLaunch_ptsz, cuGraphLaunch);

BOTH_APIS(cudaGraphUpload, cuGraphUpload, (struct shim_graph * graph, CUstream handle), (graph, handle))
{
    struct shim_stream *stream;
    REQUIRE(is_executable_graph(graph), INVALID_VALUE);
    return stream_find_uncaptured(handle, &stream);
}
DRIVER_ALIAS(cuGraphUpload_ptsz, cuGraphUpload);

BOTH_APIS_AS(update_with_info, cudaGraphExecUpdate, 12, 0, cuGraphExecUpdate_v2,
             (struct shim_graph * executable, const struct shim_graph *graph, cudaGraphExecUpdateResultInfo *info),
             (executable, graph, info))
{
    REQUIRE(info, INVALID_VALUE);
    return graph_update(executable, graph, info);
}

BOTH_APIS_AS(update_with_result, cudaGraphExecUpdate, 0, 12, cuGraphExecUpdate,
             (struct shim_graph * executable, const struct shim_graph *graph, struct shim_node **node,
              CUgraphExecUpdateResult *result),
             (executable, graph, node, result))
{
    REQUIRE(node && result, INVALID_VALUE);
    CUgraphExecUpdateResultInfo info;
    enum status status = graph_update(executable, graph, &info);

    *node = (struct shim_node *)info.errorNode;
    *result = info.result;
    return status;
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

// Only a high-water mark can be reset, and that leaves it at what is in use, as it always is here.
BOTH_APIS(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute,
          (int device, int attribute, const uint64_t *value), (device, attribute, value))
{
    REQUIRE(attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH || attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH,
            INVALID_VALUE);
    REQUIRE(value && !*value, INVALID_VALUE);
    return device_check(device);
}
