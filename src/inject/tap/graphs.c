// Executable graphs. One whose kernels cannot stop is launched as it is. Any other is run a node at a time, and so is
// every graph while each launch is waited for or recorded. The driver does not show what is in an executable graph, so
// the tap keeps a copy of the graph that each was made from.
#include "base/map.h"
#include "inject/tap/connection.h"
#include "inject/tap/failures.h"
#include "inject/tap/graph_nodes.h"
#include "inject/tap/launch_log.h"
#include "inject/tap/launch_watch.h"
#include "inject/tap/launches.h"
#include "inject/tap/recording.h"
#include "inject/tap/stream_capture.h"
#include "inject/tap/tables.h"

struct executable_graph {
    CUgraph copy;                            // It is null unless the graph may have to be run by nodes.
    const char *obstacle;                    // Why it cannot be run by nodes, or null.
    bool has_disabled_nodes;                 // The copy cannot follow that, and an update does not undo it.
    VEC(CUDA_KERNEL_NODE_PARAMS_v2) kernels; // Only their handles and shapes stay valid.
    struct graph_step last_launch;           // It names no node.
    struct logged_graph *logged;             // It may be null.
};

static struct number_map executables; // By handle.

static void warn_of_conditional_node(void)
{
    static bool has_warned;
    if (!shared_header()->watching || __atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        return;
    notice("The kernels inside a graph's conditional node run on the GPU alone: they cannot stop and are not "
           "checked. To debug them, use --device cpu.");
}

// Collects the kernels of the graph and its children, and notes any node that is an obstacle.
static void survey(struct executable_graph *executable, CUgraph graph)
{
    node_handles nodes = graph_list_nodes(graph);
    VEC_EACH(node, nodes) {
        int type = node_type(*node);
        if (type == CU_GRAPH_NODE_TYPE_KERNEL)
            VEC_PUSH(executable->kernels, node_kernel(*node));
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH)
            survey(executable, node_child_graph(*node));
        else if (!node_type_is_runnable(type))
            executable->obstacle = "its graph has a node that allocates, decides or signals";

        if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
            warn_of_conditional_node();
    }
    VEC_FREE(nodes);
}

static struct executable_graph *find_executable(CUgraphExec handle)
{
    TABLES_LOCKED;
    return number_map_get(&executables, (uintptr_t)handle);
}

static void forget(CUgraphExec handle)
{
    tables_lock();
    struct executable_graph *executable = number_map_remove(&executables, (uintptr_t)handle);
    tables_unlock();
    if (!executable)
        return;

    if (executable->copy)
        DRIVER(cuGraphDestroy)(executable->copy);
    VEC_FREE(executable->kernels);
    logged_graph_release(executable->logged);
    free(executable);
}

static void remember(CUgraphExec handle, CUgraph graph, struct graph_step last_launch)
{
    forget(handle);
    struct executable_graph *executable = NEW(struct executable_graph);
    executable->last_launch = last_launch;
    executable->logged = logged_graph_create(graph);
    survey(executable, graph);

    bool needs_copy = shared_header()->watching && !executable->obstacle;
    if (needs_copy && DRIVER(cuGraphClone)(&executable->copy, graph) != SUCCESS)
        executable->obstacle = "its graph cannot be copied";

    TABLES_LOCKED;
    number_map_put(&executables, (uintptr_t)handle, executable);
}

static enum status after_instantiation(enum status status, const CUgraphExec *result, CUgraph graph)
{
    static uint32_t executable_count;
    if (status != SUCCESS)
        return status;

    uint32_t number = __atomic_add_fetch(&executable_count, 1, __ATOMIC_RELAXED);
    remember(*result, graph, (struct graph_step){.graph = number});
    return SUCCESS;
}

HOOK(cuGraphInstantiate, 10000,
     (CUgraphExec * result, CUgraph graph, CUgraphNode *bad_node, char *log, size_t log_size),
     (result, graph, bad_node, log, log_size))
{
    return after_instantiation(FORWARD(result, graph, bad_node, log, log_size), result, graph);
}

HOOK(cuGraphInstantiate_v2, 11000,
     (CUgraphExec * result, CUgraph graph, CUgraphNode *bad_node, char *log, size_t log_size),
     (result, graph, bad_node, log, log_size))
{
    return after_instantiation(FORWARD(result, graph, bad_node, log, log_size), result, graph);
}

HOOK(cuGraphInstantiateWithFlags, 11040, (CUgraphExec * result, CUgraph graph, uint64_t flags), (result, graph, flags))
{
    return after_instantiation(FORWARD(result, graph, flags), result, graph);
}

STREAM_HOOK(cuGraphInstantiateWithParams, _ptsz, 12000,
            (CUgraphExec * result, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
            (result, graph, parameters))
{
    return after_instantiation(FORWARD(result, graph, parameters), result, graph);
}

static enum status after_update(enum status status, CUgraphExec handle, CUgraph graph)
{
    const struct executable_graph *old = find_executable(handle);
    bool keeps_obstacle = old && old->has_disabled_nodes;
    if (status == SUCCESS && !keeps_obstacle)
        remember(handle, graph, old ? old->last_launch : (struct graph_step){0});
    return status;
}

HOOK(cuGraphExecUpdate, 10020,
     (CUgraphExec handle, CUgraph graph, CUgraphNode *bad_node, CUgraphExecUpdateResult *result),
     (handle, graph, bad_node, result))
{
    return after_update(original(handle, graph, bad_node, result), handle, graph);
}

HOOK(cuGraphExecUpdate_v2, 12000, (CUgraphExec handle, CUgraph graph, CUgraphExecUpdateResultInfo *result),
     (handle, graph, result))
{
    return after_update(original(handle, graph, result), handle, graph);
}

HOOK(cuGraphExecDestroy, 10000, (CUgraphExec handle), (handle))
{
    forget(handle);
    return original(handle);
}

// `setter` names a function of the driver that takes a node, and a pointer or a handle to change it with.
static bool change_copy(const struct executable_graph *executable, CUgraphNode node, const char *setter,
                        const void *change)
{
    CUgraphNode in_copy = NULL;
    if (DRIVER(cuGraphNodeFindInClone)(&in_copy, node, executable->copy) != SUCCESS)
        return false;

    enum status (*set)(CUgraphNode node, const void *change) = driver_function(setter);
    return set(in_copy, change) == SUCCESS;
}

// A change to one node of an executable graph is made in the copy too. A null setter means that the node was enabled or
// disabled, which only an executable graph can express.
static enum status after_node_change(enum status status, CUgraphExec handle, CUgraphNode node, const char *setter,
                                     const void *change)
{
    if (status != SUCCESS)
        return status;
    struct executable_graph *executable = find_executable(handle);
    if (!executable)
        return SUCCESS;

    logged_graph_note_change(executable->logged);
    if (!executable->copy)
        return SUCCESS;

    if (!setter)
        executable->has_disabled_nodes = true;
    if (executable->has_disabled_nodes || !change_copy(executable, node, setter, change))
        executable->obstacle = "its graph was changed in a way that warpstep cannot follow";

    executable->kernels.count = 0;
    survey(executable, executable->copy);
    return SUCCESS;
}

// Hooks cuGraphExecNAME, whose change is made in the copy by cuGraphNAME.
#define NODE_CHANGE_HOOK(name, since, change_type) \
    HOOK(cuGraphExec##name, since, (CUgraphExec handle, CUgraphNode node, change_type change), (handle, node, change)) \
    { \
        return after_node_change(FORWARD(handle, node, change), handle, node, "cuGraph" #name, change); \
    }

NODE_CHANGE_HOOK(KernelNodeSetParams, 10010, const CUDA_KERNEL_NODE_PARAMS_v1 *)
NODE_CHANGE_HOOK(KernelNodeSetParams_v2, 12000, const CUDA_KERNEL_NODE_PARAMS_v2 *)
NODE_CHANGE_HOOK(HostNodeSetParams, 10020, const CUDA_HOST_NODE_PARAMS *)
NODE_CHANGE_HOOK(ChildGraphNodeSetParams, 11010, CUgraph)
NODE_CHANGE_HOOK(EventRecordNodeSetEvent, 11010, CUevent)
NODE_CHANGE_HOOK(EventWaitNodeSetEvent, 11010, CUevent)
NODE_CHANGE_HOOK(NodeSetParams, 12020, CUgraphNodeParams *)

HOOK(cuGraphExecMemcpyNodeSetParams, 10020,
     (CUgraphExec handle, CUgraphNode node, const CUDA_MEMCPY3D *copy, CUcontext context),
     (handle, node, copy, context))
{
    return after_node_change(FORWARD(handle, node, copy, context), handle, node, "cuGraphMemcpyNodeSetParams", copy);
}

HOOK(cuGraphExecMemsetNodeSetParams, 10020,
     (CUgraphExec handle, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context),
     (handle, node, fill, context))
{
    return after_node_change(FORWARD(handle, node, fill, context), handle, node, "cuGraphMemsetNodeSetParams", fill);
}

HOOK(cuGraphNodeSetEnabled, 11060, (CUgraphExec handle, CUgraphNode node, unsigned enabled), (handle, node, enabled))
{
    return after_node_change(FORWARD(handle, node, enabled), handle, node, NULL, NULL);
}

static bool any_kernel_could_stop(const struct executable_graph *executable)
{
    VEC_EACH(kernel, executable->kernels)
        if (kernel_could_stop(kernel->func))
            return true;
    return false;
}

static enum status launch_nothing(const void *unused)
{
    return SUCCESS;
}

// The graph is about to be launched as a whole. This counts its kernels' launches, and if it has an obstacle, lets
// warpstep say which of them cannot stop.
static void announce_kernels(const struct executable_graph *executable, CUstream stream)
{
    VEC_EACH(kernel, executable->kernels) {
        struct program_launch launch = {
            .function = kernel->func,
            .stream = stream,
            .grid = GRID_OF(kernel),
            .block = BLOCK_OF(kernel),
            .dynamic_shared = kernel->sharedMemBytes,
            .obstacle = executable->obstacle,
        };
        launch_or_hold(&launch, (struct native_launch){.make = launch_nothing});
    }
}

STREAM_HOOK(cuGraphLaunch, _ptsz, 10000, (CUgraphExec handle, CUstream stream), (handle, stream))
{
    struct executable_graph *executable = find_executable(handle);
    CUstream explicit_stream = hook_explicit_stream(hook, stream);
    if (!executable || sticky_status || stream_is_capturing(explicit_stream))
        return FORWARD(handle, stream);

    count_submission();
    executable->last_launch.launch++;
    log_graph_launch(executable->logged, explicit_stream, &executable->last_launch);

    bool needs_each_node = launches_are_awaited() || shared_header()->records || any_kernel_could_stop(executable);
    if (needs_each_node && !executable->obstacle) {
        enum status status = graph_run_by_nodes(executable->copy, explicit_stream, &executable->last_launch);
        return report_failure(hook, status, NULL);
    }

    announce_kernels(executable, explicit_stream);
    enum status status = RECORDED(&undescribed_work, executable->obstacle, explicit_stream, FORWARD(handle, stream));
    return report_any_dump(hook->name, status);
}
