// Turns each kind of node into the call that does the same in a stream.
#include "inject/tap/graph_nodes.h"

#include "base/map.h"
#include "inject/tap/failures.h"
#include "inject/tap/launch_watch.h"
#include "inject/tap/launches.h"
#include "inject/tap/modules.h"
#include "inject/tap/recording.h"
#include "inject/tap/shaped_transfers.h"

node_handles graph_list_nodes(CUgraph graph)
{
    node_handles nodes = {0};
    DRIVER(cuGraphGetNodes)(graph, NULL, &nodes.count);
    if (nodes.count) {
        VEC_RESERVE(nodes, nodes.count);
        DRIVER(cuGraphGetNodes)(graph, nodes.items, &nodes.count);
    }
    return nodes;
}

// The older form fails for an edge that has data, and an older driver lacks the newer form.
static void get_dependencies(CUgraphNode node, node_handles *nodes, CUgraphEdgeData *edges)
{
    if (DRIVER(cuGraphNodeGetDependencies_v2)(node, nodes->items, edges, &nodes->count) != SUCCESS)
        DRIVER(cuGraphNodeGetDependencies)(node, nodes->items, &nodes->count);
}

static node_handles list_dependencies(CUgraphNode node)
{
    node_handles nodes = {0};
    get_dependencies(node, &nodes, NULL);
    if (nodes.count) {
        VEC_RESERVE(nodes, nodes.count);
        AUTO_FREE CUgraphEdgeData *edges = NEW_ARRAY(CUgraphEdgeData, nodes.count);
        get_dependencies(node, &nodes, edges);
    }
    return nodes;
}

int node_type(CUgraphNode node)
{
    CUgraphNodeType type;
    if (DRIVER(cuGraphNodeGetType)(node, &type) != SUCCESS)
        return UNKNOWN_NODE_TYPE;
    return (int)type;
}

bool node_type_is_runnable(int type)
{
    return type >= CU_GRAPH_NODE_TYPE_KERNEL && type <= CU_GRAPH_NODE_TYPE_EVENT_RECORD;
}

CUgraph node_child_graph(CUgraphNode node)
{
    CUgraph graph = NULL;
    DRIVER(cuGraphChildGraphNodeGetGraph)(node, &graph);
    return graph;
}

CUDA_KERNEL_NODE_PARAMS_v2 node_kernel(CUgraphNode node)
{
    CUDA_KERNEL_NODE_PARAMS_v2 kernel = {0};
    DRIVER(cuGraphKernelNodeGetParams_v2)(node, &kernel);

    // The driver may give a function that it made for itself, beside the library's kernel that the program knows.
    if (!kernel.func || (kernel.kern && !kernel_find(kernel.func)))
        kernel.func = (CUfunction)kernel.kern;
    return kernel;
}

static enum status launch_on_gpu(const void *data)
{
    const struct program_launch *launch = data;
    const CUlaunchAttribute attributes[] = {
        {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {.cooperative = launch->options.cooperative}},
        {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {.clusterDim = launch->options.cluster}},
    };

    CUlaunchConfig config = launch_config_of(launch->grid, launch->block, launch->dynamic_shared, launch->stream);
    config.attrs = attributes;
    config.numAttrs = launch->options.cluster.x ? 2 : 1;
    return DRIVER(cuLaunchKernelEx)(&config, launch->function, launch->arguments.pointers, launch->arguments.extra);
}

static CUlaunchAttributeValue node_attribute(CUgraphNode node, CUlaunchAttributeID id)
{
    CUlaunchAttributeValue value = {.reserved = {0}};
    DRIVER(cuGraphKernelNodeGetAttribute)(node, id, &value);
    return value;
}

static enum status run_kernel(CUgraphNode node, CUstream stream, const struct graph_step *step)
{
    CUDA_KERNEL_NODE_PARAMS_v2 kernel = node_kernel(node);
    struct program_launch launch = {
        .function = kernel.func,
        .stream = stream,
        .grid = GRID_OF(&kernel),
        .block = BLOCK_OF(&kernel),
        .dynamic_shared = kernel.sharedMemBytes,
        .arguments = {kernel.kernelParams, kernel.extra},
        .graph_step = step,
    };

    launch.options.cooperative = node_attribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative != 0;
    launch.options.cluster = node_attribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim;
    enum status status = launch_or_hold(&launch, (struct native_launch){launch_on_gpu, &launch});
    if (status == SUCCESS)
        watch_graph_node(stream, step);
    return status;
}

static enum status run_copy(CUgraphNode node, CUstream stream)
{
    CUDA_MEMCPY3D copy = {0};
    DRIVER(cuGraphMemcpyNodeGetParams)(node, &copy);
    struct request work = volume_copy_work(&copy);
    return RECORDED(&work, WHY_ARRAY_COPY_IS_UNDESCRIBED, stream, DRIVER(cuMemcpy3DAsync_v2)(&copy, stream));
}

static enum status fill_row(const CUDA_MEMSET_NODE_PARAMS *fill, size_t row, CUstream stream)
{
    CUdeviceptr start = fill->dst + row * fill->pitch;
    switch (fill->elementSize) {
    case sizeof(uint8_t):
        return DRIVER(cuMemsetD8Async)(start, (uint8_t)fill->value, fill->width, stream);
    case sizeof(uint16_t):
        return DRIVER(cuMemsetD16Async)(start, (uint16_t)fill->value, fill->width, stream);
    default:
        return DRIVER(cuMemsetD32Async)(start, fill->value, fill->width, stream);
    }
}

static enum status fill_rows(const CUDA_MEMSET_NODE_PARAMS *fill, CUstream stream)
{
    enum status status = SUCCESS;
    for (size_t row = 0; row < fill->height && status == SUCCESS; row++)
        status = fill_row(fill, row, stream);
    return status;
}

static enum status run_fill(CUgraphNode node, CUstream stream)
{
    CUDA_MEMSET_NODE_PARAMS fill = {0};
    enum status status = DRIVER(cuGraphMemsetNodeGetParams)(node, &fill);
    if (status != SUCCESS)
        return status;

    struct request work = {.kind = REQUEST_FILL,
                           .fill = {fill.dst, fill.pitch, fill.width, fill.height, fill.value, fill.elementSize}};
    return RECORDED(&work, NULL, stream, fill_rows(&fill, stream));
}

static enum status run_host_function(CUgraphNode node, CUstream stream)
{
    CUDA_HOST_NODE_PARAMS host = {0};
    DRIVER(cuGraphHostNodeGetParams)(node, &host);
    return DRIVER(cuLaunchHostFunc)(stream, host.fn, host.userData);
}

static enum status run_event_wait(CUgraphNode node, CUstream stream)
{
    CUevent event = NULL;
    DRIVER(cuGraphEventWaitNodeGetEvent)(node, &event);
    return DRIVER(cuStreamWaitEvent)(stream, event, 0);
}

static enum status run_event_record(CUgraphNode node, CUstream stream)
{
    CUevent event = NULL;
    DRIVER(cuGraphEventRecordNodeGetEvent)(node, &event);
    return DRIVER(cuEventRecord)(event, stream);
}

static enum status run_graph(CUgraph graph, CUstream stream, const struct graph_step *step, bool is_child);

static enum status run_node(CUgraphNode node, CUstream stream, const struct graph_step *step)
{
    switch (node_type(node)) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return run_kernel(node, stream, step);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return run_copy(node, stream);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return run_fill(node, stream);
    case CU_GRAPH_NODE_TYPE_HOST:
        return run_host_function(node, stream);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return run_graph(node_child_graph(node), stream, step, true);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return run_event_wait(node, stream);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return run_event_record(node, stream);
    default:
        return SUCCESS;
    }
}

// One graph's part of a launch.
struct graph_run {
    CUstream stream;
    node_handles nodes;
    struct number_map pending; // The places in `nodes` of those that have not been visited, by handle.
    struct graph_step step;
    bool is_child; // Its nodes go by the index of the node that holds it.
};

// Runs those of the nodes that are pending, each after its dependencies.
static enum status run_in_order(struct graph_run *run, const node_handles *nodes)
{
    VEC_EACH(node, *nodes) {
        const CUgraphNode *place = number_map_remove(&run->pending, (uintptr_t)*node);
        if (sticky_status || !place)
            continue;

        node_handles dependencies = list_dependencies(*node);
        enum status status = run_in_order(run, &dependencies);
        VEC_FREE(dependencies);

        if (!run->is_child)
            run->step.node = (uint32_t)(place - run->nodes.items);
        if (status == SUCCESS && !sticky_status)
            status = run_node(*node, run->stream, &run->step);
        if (status != SUCCESS)
            return status;
    }
    return SUCCESS;
}

static enum status run_graph(CUgraph graph, CUstream stream, const struct graph_step *step, bool is_child)
{
    struct graph_run run = {.stream = stream, .nodes = graph_list_nodes(graph), .step = *step, .is_child = is_child};
    VEC_EACH(node, run.nodes)
        number_map_put(&run.pending, (uintptr_t)*node, node);
    enum status status = run_in_order(&run, &run.nodes);

    VEC_FREE(run.nodes);
    number_map_release(&run.pending);
    return status;
}

enum status graph_run_by_nodes(CUgraph graph, CUstream stream, const struct graph_step *launch)
{
    return run_graph(graph, stream, launch, false);
}
