// Builds, copies and destroys graphs.
#include "inject/shim/graphs.h"

#include "base/map.h"
#include "inject/shim/handles.h"
#include "inject/shim/memory.h"
#include "inject/shim/require.h"

static bool node_list_has(const node_list *list, const struct shim_node *wanted)
{
    VEC_EACH(node, *list)
        if (*node == wanted)
            return true;
    return false;
}

void node_list_add_missing(node_list *list, struct shim_node *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!node_list_has(list, nodes[i]))
            VEC_PUSH(*list, nodes[i]);
}

enum status node_list_export(const node_list *list, struct shim_node **nodes, size_t *count)
{
    REQUIRE(count, INVALID_VALUE);
    if (!nodes) {
        *count = list->count;
        return SUCCESS;
    }

    for (size_t i = 0; i < *count; i++)
        nodes[i] = i < list->count ? list->items[i] : NULL;
    *count = MIN(*count, list->count);
    return SUCCESS;
}

struct shim_graph *graph_create(void)
{
    return handle_new(HANDLE_GRAPH, sizeof(struct shim_graph));
}

static CUgraphNodeType node_type_for(const struct work_item *work)
{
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

static bool are_nodes_of(const struct shim_graph *graph, struct shim_node *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!nodes || !handle_is(HANDLE_NODE, nodes[i]) || nodes[i]->graph != graph)
            return false;
    return true;
}

enum status graph_add(struct shim_graph *graph, struct shim_node *const *dependencies, size_t count,
                      struct work_item work, struct shim_node **result)
{
    if (!result || !handle_is(HANDLE_GRAPH, graph) || !are_nodes_of(graph, dependencies, count)) {
        free(work.parameters);
        return INVALID_VALUE;
    }

    struct shim_node *node = handle_new(HANDLE_NODE, sizeof *node);
    *node = (struct shim_node){.graph = graph, .type = node_type_for(&work), .work = work};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(node->dependencies, dependencies[i]);
    VEC_PUSH(graph->nodes, node);

    *result = node; // This comes last, since `result` may point into `dependencies`.
    return SUCCESS;
}

enum status graph_add_child(struct shim_graph *graph, struct shim_node *const *dependencies, size_t count,
                            const struct shim_graph *child, struct shim_node **result)
{
    REQUIRE(handle_is(HANDLE_GRAPH, child), INVALID_VALUE);
    CHECK(graph_add(graph, dependencies, count, (struct work_item){0}, result));
    (*result)->type = CU_GRAPH_NODE_TYPE_GRAPH;
    VEC_PUSH((*result)->children, graph_clone(child));
    return SUCCESS;
}

enum status graph_add_condition(struct shim_graph *graph, unsigned initial_value, bool is_reset, void **handle)
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    CHECK(memory_allocate(handle, sizeof initial_value, MEMORY_KIND_DEVICE, 0));
    if (is_reset)
        VEC_PUSH(graph->conditions, {*handle, initial_value});
    return SUCCESS;
}

// The copy has no dependencies yet.
static struct shim_node *clone_node(const struct shim_node *node, struct shim_graph *into)
{
    struct shim_node *copy = handle_new(HANDLE_NODE, sizeof *copy);
    *copy = (struct shim_node){.graph = into,
                               .type = node->type,
                               .original = node,
                               .work = work_duplicate(node->work),
                               .condition = node->condition,
                               .condition_type = node->condition_type};
    VEC_EACH(child, node->children)
        VEC_PUSH(copy->children, graph_clone(*child));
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

    VEC_EACH(copy, clone->nodes)
        VEC_EACH(dependency, (*copy)->original->dependencies)
            VEC_PUSH((*copy)->dependencies, number_map_get(&copies, (uintptr_t)*dependency));
    number_map_release(&copies);

    VEC_EACH(condition, graph->conditions)
        VEC_PUSH(clone->conditions, *condition);
    return clone;
}

void node_destroy(struct shim_node *node)
{
    VEC_EACH(child, node->children)
        graph_destroy(*child);
    VEC_FREE(node->children);
    VEC_FREE(node->dependencies);
    VEC_FREE(node->argument_pointers);
    free(node->work.parameters);
    handle_free(node);
}

enum status graph_destroy(struct shim_graph *graph)
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    VEC_EACH(node, graph->nodes)
        node_destroy(*node);
    VEC_FREE(graph->nodes);
    VEC_FREE(graph->conditions);
    handle_free(graph);
    return SUCCESS;
}

struct shim_node *graph_find_copy(const struct shim_graph *graph, const struct shim_node *original)
{
    if (!handle_is(HANDLE_GRAPH, graph))
        return NULL;

    VEC_EACH(node, graph->nodes)
        if ((*node)->original == original)
            return *node;
    return NULL;
}

bool node_has_type(const struct shim_node *node, CUgraphNodeType type)
{
    return handle_is(HANDLE_NODE, node) && node->type == type;
}

enum status node_set_work(struct shim_node *node, struct work_item work)
{
    if (!node_has_type(node, node_type_for(&work))) {
        free(work.parameters);
        return INVALID_VALUE;
    }

    free(node->work.parameters);
    node->work = work;
    return SUCCESS;
}
