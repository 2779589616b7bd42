// Builds, copies and destroys graphs.
#include "inject/shim/graphs.h"

#include "base/map.h"
#include "inject/shim/connection.h"
#include "inject/shim/handles.h"
#include "inject/shim/host_buffers.h"
#include "inject/shim/memory.h"
#include "inject/shim/require.h"
#include "inject/shim/stream_capture.h"
#include "inject/shim/threads.h"

// The addresses that nodes have allocated. They are never given back. Any value but null marks one.
static struct number_map graph_addresses;

bool is_plain_graph(const struct shim_graph *graph)
{
    return handle_is(HANDLE_GRAPH, graph) && !graph->is_executable;
}

bool is_executable_graph(const struct shim_graph *graph)
{
    return handle_is(HANDLE_GRAPH, graph) && graph->is_executable;
}

bool node_has_type(const struct shim_node *node, CUgraphNodeType type)
{
    return handle_is(HANDLE_NODE, node) && node->type == type;
}

struct shim_graph *graph_create(void)
{
    static unsigned count;
    struct shim_graph *graph = handle_new(HANDLE_GRAPH, sizeof *graph);
    graph->id = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    return graph;
}

bool graph_has_memory_nodes(const struct shim_graph *graph)
{
    VEC_EACH(node, graph->nodes) {
        if ((*node)->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || (*node)->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
            return true;
        VEC_EACH(child, (*node)->children)
            if (graph_has_memory_nodes(*child))
                return true;
    }
    return false;
}

// Checking work

CUgraphNodeType node_type_for(const struct work_item *work)
{
    if (work->routine)
        return work->routine->node_type;

    switch (work->request.kind) {
    case REQUEST_LAUNCH:
        return CU_GRAPH_NODE_TYPE_KERNEL;
    case REQUEST_COPY:
        return CU_GRAPH_NODE_TYPE_MEMCPY;
    case REQUEST_FILL:
        return CU_GRAPH_NODE_TYPE_MEMSET;
    case REQUEST_HOST_CALL:
        return CU_GRAPH_NODE_TYPE_HOST;
    case REQUEST_WAIT_EVENT:
        return CU_GRAPH_NODE_TYPE_WAIT_EVENT;
    case REQUEST_RECORD:
        return CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    case REQUEST_REVIVE:
        return CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    case REQUEST_FREE:
        return CU_GRAPH_NODE_TYPE_MEM_FREE;
    default:
        return CU_GRAPH_NODE_TYPE_EMPTY;
    }
}

static void apply_attributes(struct work_item *work)
{
    if (work->request.kind != REQUEST_LAUNCH)
        return;

    work->request.launch.cooperative = work->attributes.cooperative != 0;
    if (work->attributes.cluster.x)
        work->request.launch.cluster = work->attributes.cluster;
}

// warpstep knows the limits. A query has them checked, and runs nothing.
static enum status check_launch(struct work_item launch)
{
    apply_attributes(&launch);
    launch.request.waiting = WAIT_ONLY_ASK;
    enum status status = stream_run_apart(&launch);
    return status == NOT_READY ? SUCCESS : status;
}

static enum status check_free(const struct shim_graph *graph, uint64_t address)
{
    SHIM_LOCKED;
    REQUIRE(number_map_get(&graph_addresses, address), INVALID_VALUE);
    VEC_EACH(node, graph->nodes)
        if ((*node)->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
            REQUIRE((*node)->work.request.memory.address != address, INVALID_VALUE);
    return SUCCESS;
}

// A transfer's bounds are checked only when it runs, since a graph's own memory does not exist before.
static enum status check_work(const struct shim_graph *graph, const struct work_item *work)
{
    const struct copy_request *copy = &work->request.copy;
    const struct fill_request *fill = &work->request.fill;
    switch (work->request.kind) {
    case REQUEST_LAUNCH:
        return check_launch(*work);
    case REQUEST_COPY:
        REQUIRE(copy->to.address && copy->from.address && copy->width && copy->height && copy->depth, INVALID_VALUE);
        return SUCCESS;
    case REQUEST_FILL:
        REQUIRE(fill->address && fill->width && fill->height, INVALID_VALUE);
        return SUCCESS;
    case REQUEST_FREE:
        return check_free(graph, work->request.memory.address);
    default:
        return SUCCESS;
    }
}

// Adding nodes

// Only a kernel has other ports than its end, and only a kernel can start before its dependency has ended.
static bool data_suits(CUgraphEdgeData data, CUgraphNodeType source, CUgraphNodeType target)
{
    if (data.to_port || data.type > CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC ||
        data.from_port > CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER)
        return false;
    if (data.type && target != CU_GRAPH_NODE_TYPE_KERNEL)
        return false;
    return source == CU_GRAPH_NODE_TYPE_KERNEL || (!data.type && !data.from_port);
}

enum status graph_check_edges(const struct shim_graph *graph, struct edge_span edges, CUgraphNodeType target)
{
    REQUIRE(is_plain_graph(graph) && (edges.nodes || !edges.count), INVALID_VALUE);
    for (size_t i = 0; i < edges.count; i++) {
        const struct shim_node *node = edges.nodes[i];
        REQUIRE(handle_is(HANDLE_NODE, node) && node->graph == graph, INVALID_VALUE);
        REQUIRE(data_suits(edge_span_data(edges, i), node->type, target), INVALID_VALUE);

        struct edge_span earlier = {edges.nodes, .count = i};
        REQUIRE(!edge_span_has(earlier, node), INVALID_VALUE);
    }
    return SUCCESS;
}

static enum status check_addition(struct node_place place, const struct work_item *work)
{
    REQUIRE(place.result, INVALID_VALUE);
    CHECK(graph_check_edges(place.graph, place.after, node_type_for(work)));
    return check_work(place.graph, work);
}

static void note_allocation(uint64_t address)
{
    SHIM_LOCKED;
    number_map_put(&graph_addresses, address, &graph_addresses);
}

// A finding is placed at the call that gave a node its work, since all nodes share the graph's launch.
static void note_node_origin(struct shim_node *node)
{
    if (session()->checking && !node->work.request.origin[0])
        record_origin(&node->work.request);
}

enum status graph_add(struct node_place place, struct work_item work)
{
    enum status status = check_addition(place, &work);
    if (status != SUCCESS) {
        free(work.parameters);
        return status;
    }
    if (work.request.kind == REQUEST_REVIVE)
        note_allocation(work.request.graph_memory);
    host_buffers_watch(&work);

    struct shim_graph *graph = place.graph;
    struct shim_node *node = handle_new(HANDLE_NODE, sizeof *node);
    *node = (struct shim_node){.graph = graph, .type = node_type_for(&work), .id = graph->next_node_id, .work = work};
    graph->next_node_id++;
    note_node_origin(node);
    edge_list_add_missing(&node->dependencies, place.after);
    VEC_PUSH(graph->nodes, node);

    *place.result = node; // This comes last, since the result may lie among the dependencies.
    return SUCCESS;
}

static bool graph_contains(const struct shim_graph *outer, const struct shim_graph *inner)
{
    VEC_EACH(node, outer->nodes)
        VEC_EACH(child, (*node)->children)
            if (graph_contains(*child, inner))
                return true;
    return outer == inner;
}

static void adopt(struct shim_node *node, struct shim_graph *child)
{
    child->is_child = true;
    VEC_PUSH(node->children, child);
}

enum status graph_add_child(struct node_place place, struct shim_graph *child, bool takes_over)
{
    REQUIRE(is_plain_graph(child) && child != place.graph, INVALID_VALUE);
    if (takes_over)
        REQUIRE(!child->is_child && !graph_contains(child, place.graph), INVALID_VALUE);
    else
        REQUIRE(!graph_has_memory_nodes(child), NOT_SUPPORTED);

    CHECK(graph_add(place, (struct work_item){0}));
    (*place.result)->type = CU_GRAPH_NODE_TYPE_GRAPH;
    adopt(*place.result, takes_over ? child : graph_clone(child));
    return SUCCESS;
}

enum status graph_add_condition(struct shim_graph *graph, unsigned initial_value, bool is_reset, void **handle)
{
    REQUIRE(is_plain_graph(graph), INVALID_VALUE);
    CAPTURES_RELAXED;
    CHECK(memory_allocate(handle, sizeof initial_value, MEMORY_KIND_DEVICE, 0));
    if (is_reset)
        VEC_PUSH(graph->conditions, {*handle, initial_value});
    return SUCCESS;
}

// Copying

// The copy has no dependencies yet.
static struct shim_node *clone_node(const struct shim_node *node, struct shim_graph *into)
{
    struct shim_node *copy = handle_new(HANDLE_NODE, sizeof *copy);
    *copy = (struct shim_node){.graph = into,
                               .type = node->type,
                               .id = node->id,
                               .original = node_unique_id(node),
                               .work = work_duplicate(node->work),
                               .condition = node->condition,
                               .condition_type = node->condition_type};
    VEC_EACH(child, node->children)
        adopt(copy, graph_clone(*child));
    return copy;
}

struct shim_graph *graph_clone(const struct shim_graph *graph)
{
    struct shim_graph *clone = graph_create();
    struct number_map copies = {0}; // By original.
    VEC_EACH(node, graph->nodes) {
        struct shim_node *copy = clone_node(*node, clone);
        VEC_PUSH(clone->nodes, copy);
        number_map_put(&copies, (uintptr_t)*node, copy);
    }

    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct edge_span edges = edge_list_span(&graph->nodes.items[i]->dependencies);
        for (size_t j = 0; j < edges.count; j++)
            edge_list_push(&clone->nodes.items[i]->dependencies, number_map_get(&copies, (uintptr_t)edges.nodes[j]),
                           edges.data[j]);
    }
    number_map_release(&copies);

    clone->next_node_id = graph->next_node_id;
    shares_add_copies(&clone->objects, &graph->objects);
    VEC_EACH(condition, graph->conditions)
        VEC_PUSH(clone->conditions, *condition);
    return clone;
}

struct shim_node *graph_find_copy(const struct shim_graph *graph, const struct shim_node *original)
{
    if (!handle_is(HANDLE_GRAPH, graph) || !handle_is(HANDLE_NODE, original))
        return NULL;

    VEC_EACH(node, graph->nodes) {
        if ((*node)->original == node_unique_id(original))
            return *node;

        VEC_EACH(child, (*node)->children) {
            struct shim_node *copy = graph_find_copy(*child, original);
            if (copy)
                return copy;
        }
    }
    return NULL;
}

// Changing nodes

enum status node_set_work(struct shim_node *node, struct work_item work)
{
    enum status status = INVALID_VALUE;
    if (node_has_type(node, node_type_for(&work))) {
        work.attributes = node->work.attributes;
        status = check_work(node->graph, &work);
    }
    if (status != SUCCESS) {
        free(work.parameters);
        return status;
    }

    host_buffers_watch(&work);
    free(node->work.parameters);
    node->work = work;
    note_node_origin(node);
    return SUCCESS;
}

enum status node_set_attributes(struct shim_node *node, struct work_attributes attributes)
{
    struct work_item changed = node->work;
    changed.attributes = attributes;
    CHECK(check_work(node->graph, &changed));

    node->work.attributes = attributes;
    return SUCCESS;
}

struct work_item node_copy_work(const struct shim_node *node)
{
    struct work_item work = work_duplicate(node->work);
    apply_attributes(&work);
    host_buffers_check(&work);
    return work;
}

enum status node_set_child(struct shim_node *node, const struct shim_graph *child)
{
    REQUIRE(node_has_type(node, CU_GRAPH_NODE_TYPE_GRAPH) && is_plain_graph(child), INVALID_VALUE);
    struct shim_graph *old = node->children.items[0];
    REQUIRE(!graph_has_memory_nodes(child) && !graph_has_memory_nodes(old), NOT_SUPPORTED);

    struct shim_graph *copy = graph_clone(child);
    node->children.count = 0;
    adopt(node, copy);
    graph_destroy(old);
    return SUCCESS;
}

// Destroying

static void node_destroy(struct shim_node *node)
{
    VEC_EACH(child, node->children)
        graph_destroy(*child);
    VEC_FREE(node->children);
    edge_list_release(&node->dependencies);
    VEC_FREE(node->argument_pointers);
    free(node->work.parameters);
    handle_free(node);
}

void node_remove(struct shim_node *node)
{
    node_list *nodes = &node->graph->nodes;
    for (size_t i = nodes->count; i-- > 0;) {
        if (nodes->items[i] == node)
            VEC_REMOVE(*nodes, i);
        else
            edge_list_remove(&nodes->items[i]->dependencies, node);
    }
    node_destroy(node);
}

void graph_destroy(struct shim_graph *graph)
{
    if (graph->partner)
        graph->partner->partner = NULL;

    VEC_EACH(node, graph->nodes)
        node_destroy(*node);
    VEC_FREE(graph->nodes);
    VEC_FREE(graph->order);
    VEC_FREE(graph->conditions);
    shares_release(&graph->objects);
    handle_free(graph);
}
