// Graphs. One whose kernels cannot stop is launched as it is. Any other is run from a copy, a node at a time in the
// launch's stream, which is an order that the graph allows.
#include "inject/tap/tap.h"

enum { NODE_KERNEL, NODE_COPY, NODE_FILL, NODE_HOST, NODE_GRAPH, NODE_EMPTY, NODE_WAIT, NODE_RECORD };
enum { NODE_CONDITIONAL = 13 };

struct kernel_node {
    word function;
    struct dim3 grid, block;
    uint32_t dynamic_shared;
    void **arguments, **extra;
    word kernel, context;
};

typedef VEC(word) word_list;

struct executable {
    word copy;
    bool has_disabled_nodes;
    const char *obstacle;            // Why it cannot be run a node at a time.
    VEC(struct kernel_node) kernels; // Only for their handles and shapes.
};

static struct number_map executables;

static word_list list_of(word owner, bool dependencies)
{
    word_list list = {0};
    for (int pass = 0; pass < 2 && (!pass || list.count); pass++) {
        if (pass)
            VEC_RESERVE(list, list.count);
        AUTO_FREE word *edges = pass ? NEW_ARRAY(word, list.count) : NULL;
        if (!dependencies)
            DRIVE(cuGraphGetNodes, owner, AT(list.items), AT(&list.count));
        else if (DRIVE(cuGraphNodeGetDependencies_v2, owner, AT(list.items), AT(edges), AT(&list.count)) != SUCCESS)
            DRIVE(cuGraphNodeGetDependencies, owner, AT(list.items), AT(&list.count));
    }
    return list;
}

static int kind_of(word node)
{
    int kind = -1;
    DRIVE(cuGraphNodeGetType, node, AT(&kind));
    return kind;
}

static word child_of(word node)
{
    word graph = 0;
    DRIVE(cuGraphChildGraphNodeGetGraph, node, AT(&graph));
    return graph;
}

// The driver gives a function that it made for itself, beside the kernel that the program knows.
static struct kernel_node kernel_node_of(word node)
{
    struct kernel_node kernel = {0};
    DRIVE(cuGraphKernelNodeGetParams_v2, node, AT(&kernel));
    if (!kernel.function || (kernel.kernel && !kernel_of(kernel.function)))
        kernel.function = kernel.kernel;
    return kernel;
}

static void survey(struct executable *executable, word graph)
{
    word_list nodes = list_of(graph, false);
    VEC_EACH(node, nodes) {
        int kind = kind_of(*node);
        if (kind == NODE_KERNEL)
            VEC_PUSH(executable->kernels, kernel_node_of(*node));
        else if (kind == NODE_GRAPH)
            survey(executable, child_of(*node));
        else if (kind < 0 || kind > NODE_RECORD)
            executable->obstacle = "its graph has a node that allocates, decides or signals";
        static bool told;
        if (kind == NODE_CONDITIONAL && board()->watching && !__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
            notice("The kernels inside a graph's conditional node run on the GPU alone: they cannot stop and are not "
                   "checked. To debug them, use --device cpu.");
    }
    VEC_FREE(nodes);
}

static struct executable *executable_of(word handle)
{
    TABLES_LOCKED;
    return number_map_get(&executables, handle);
}

static void forget(word handle)
{
    tables_lock();
    struct executable *executable = number_map_remove(&executables, handle);
    tables_unlock(NULL);
    if (!executable)
        return;
    if (executable->copy)
        DRIVE(cuGraphDestroy, executable->copy);
    VEC_FREE(executable->kernels);
    free(executable);
}

static void remember(word handle, word graph)
{
    forget(handle);
    struct executable *executable = NEW(struct executable);
    survey(executable, graph);
    if (board()->watching && !executable->obstacle && DRIVE(cuGraphClone, AT(&executable->copy), graph) != SUCCESS)
        executable->obstacle = "its graph cannot be copied";
    TABLES_LOCKED;
    number_map_put(&executables, handle, executable);
}

static int instantiate(const struct call *call)
{
    int status = watch(call);
    if (status == SUCCESS)
        remember(*POINTER(word, call->words[0]), call->words[1]);
    return status;
}
HOOK(cuGraphInstantiate, 10000, instantiate)
HOOK(cuGraphInstantiate_v2, 11000, instantiate)
HOOK(cuGraphInstantiateWithFlags, 11040, instantiate)
STREAM_HOOK(cuGraphInstantiateWithParams, _ptsz, 12000, instantiate)

static int update(const struct call *call)
{
    int status = forward(call);
    const struct executable *old = executable_of(call->words[0]);
    if (status == SUCCESS && !(old && old->has_disabled_nodes))
        remember(call->words[0], call->words[1]);
    return status;
}
HOOK(cuGraphExecUpdate, 10020, update)
HOOK(cuGraphExecUpdate_v2, 12000, update)

static int destroy(const struct call *call)
{
    forget(call->words[0]);
    return forward(call);
}
HOOK(cuGraphExecDestroy, 10000, destroy)

// A change to one node is made in the copy too, by the call of the same name without "Exec".
static int change_node(const struct call *call)
{
    int status = watch(call);
    struct executable *executable = status == SUCCESS ? executable_of(call->words[0]) : NULL;
    if (!executable || !executable->copy)
        return status;
    AUTO_TEXT struct text name = {0};
    text_format(&name, "cuGraph%s", call->hook->name + strlen("cuGraphExec"));
    word words[TAP_CALL_WORDS] = {0, call->words[2]};
    executable->has_disabled_nodes |= !starts_with(call->hook->name, "cuGraphExec");
    if (executable->has_disabled_nodes ||
        DRIVE(cuGraphNodeFindInClone, AT(words), call->words[1], executable->copy) != SUCCESS ||
        driver_call(driver_function(name.bytes), words) != SUCCESS)
        executable->obstacle = "its graph was changed in a way that warpstep cannot follow";
    executable->kernels.count = 0;
    survey(executable, executable->copy);
    return SUCCESS;
}
HOOK(cuGraphExecKernelNodeSetParams, 10010, change_node)
HOOK(cuGraphExecKernelNodeSetParams_v2, 12000, change_node)
HOOK(cuGraphExecMemcpyNodeSetParams, 10020, change_node)
HOOK(cuGraphExecMemsetNodeSetParams, 10020, change_node)
HOOK(cuGraphExecHostNodeSetParams, 10020, change_node)
HOOK(cuGraphExecChildGraphNodeSetParams, 11010, change_node)
HOOK(cuGraphExecEventRecordNodeSetEvent, 11010, change_node)
HOOK(cuGraphExecEventWaitNodeSetEvent, 11010, change_node)
HOOK(cuGraphExecNodeSetParams, 12020, change_node)
HOOK(cuGraphNodeSetEnabled, 11060, change_node)

static int launch_natively(const void *context)
{
    const struct launch *launch = context;
    struct launch_attribute attributes[] = {{ATTRIBUTE_COOPERATIVE, .flag = launch->cooperative},
                                            {ATTRIBUTE_CLUSTER, .cluster = launch->cluster}};
    struct launch_config config = {launch->grid,   launch->block, launch->dynamic_shared,
                                   launch->stream, attributes,    launch->cluster.x ? 2 : 1};
    return DRIVE(cuLaunchKernelEx, AT(&config), launch->function, AT(launch->arguments), AT(launch->extra));
}

static int run_kernel(word node, word stream)
{
    struct kernel_node kernel = kernel_node_of(node);
    struct launch_attribute cooperative = {0}, cluster = {0};
    DRIVE(cuGraphKernelNodeGetAttribute, node, ATTRIBUTE_COOPERATIVE, AT(&cooperative.flag));
    DRIVE(cuGraphKernelNodeGetAttribute, node, ATTRIBUTE_CLUSTER, AT(&cluster.cluster));
    struct launch launch = {kernel.function,       stream,           kernel.grid,  kernel.block,
                            kernel.dynamic_shared, kernel.arguments, kernel.extra, cluster.cluster,
                            cooperative.flag != 0};
    return hold_launch(&launch, launch_natively, &launch);
}

static int run_fill(word node, word stream)
{
    struct {
        word address, pitch;
        uint32_t value, element_size;
        word width, height;
    } fill = {0};
    int status = DRIVE(cuGraphMemsetNodeGetParams, node, AT(&fill));
    const char *name = fill.element_size == 1   ? "cuMemsetD8Async"
                       : fill.element_size == 2 ? "cuMemsetD16Async"
                                                : "cuMemsetD32Async";
    for (word row = 0; row < fill.height && status == SUCCESS; row++)
        status = driver_call(driver_function(name),
                             (word[TAP_CALL_WORDS]){fill.address + row * fill.pitch, fill.value, fill.width, stream});
    return status;
}

static int run_graph(word graph, word stream);

static int run_node(word node, word stream)
{
    word details[32] = {0}; // Room for the largest, a CUDA_MEMCPY3D.
    switch (kind_of(node)) {
    case NODE_KERNEL:
        return run_kernel(node, stream);
    case NODE_COPY:
        DRIVE(cuGraphMemcpyNodeGetParams, node, AT(details));
        return DRIVE(cuMemcpy3DAsync_v2, AT(details), stream);
    case NODE_FILL:
        return run_fill(node, stream);
    case NODE_HOST:
        DRIVE(cuGraphHostNodeGetParams, node, AT(details));
        return DRIVE(cuLaunchHostFunc, stream, details[0], details[1]);
    case NODE_GRAPH:
        return run_graph(child_of(node), stream);
    case NODE_WAIT:
        DRIVE(cuGraphEventWaitNodeGetEvent, node, AT(details));
        return DRIVE(cuStreamWaitEvent, stream, details[0]);
    case NODE_RECORD:
        DRIVE(cuGraphEventRecordNodeGetEvent, node, AT(details));
        return DRIVE(cuEventRecord, details[0], stream);
    default:
        return SUCCESS;
    }
}

static int run_after_dependencies(word node, word stream, struct number_map *done)
{
    if (number_map_get(done, node) || sticky_status)
        return SUCCESS;
    number_map_put(done, node, done);
    int status = SUCCESS;
    word_list dependencies = list_of(node, true);
    VEC_EACH(earlier, dependencies)
        status = status ? status : run_after_dependencies(*earlier, stream, done);
    VEC_FREE(dependencies);
    return status || sticky_status ? status : run_node(node, stream);
}

static int run_graph(word graph, word stream)
{
    struct number_map done = {0};
    int status = SUCCESS;
    word_list nodes = list_of(graph, false);
    VEC_EACH(node, nodes)
        status = status ? status : run_after_dependencies(*node, stream, &done);
    VEC_FREE(nodes);
    number_map_release(&done);
    return status;
}

static int do_nothing(const void *context)
{
    return SUCCESS;
}

static int launch_graph(const struct call *call)
{
    const struct executable *executable = executable_of(call->words[0]);
    word stream = plain_stream(call, call->words[1]);
    if (!executable || sticky_status || is_capturing(stream))
        return watch(call);
    VEC_EACH(kernel, executable->kernels)
        if (!executable->obstacle && could_stop(kernel->function))
            return outcome(call, run_graph(executable->copy, stream));
    VEC_EACH(kernel, executable->kernels) // With an obstacle, this only lets warpstep say what cannot stop.
        hold_launch(&(struct launch){kernel->function, stream, kernel->grid, kernel->block, kernel->dynamic_shared,
                                     .obstacle = executable->obstacle},
                    do_nothing, NULL);
    return watch(call);
}
STREAM_HOOK(cuGraphLaunch, _ptsz, 10000, launch_graph)
