// Sorts a graph's nodes into an order that can run, and submits them in it.
#include "inject/shim/executable_graphs.h"

#include "base/map.h"
#include "inject/shim/handles.h"
#include "inject/shim/memory.h"
#include "inject/shim/require.h"
#include "inject/shim/streams.h"
#include "inject/shim/transfers.h"

static bool is_ready(const struct shim_node *node, const struct number_map *placed)
{
    VEC_EACH(dependency, node->dependencies)
        if (!number_map_get(placed, (uintptr_t)*dependency))
            return false;
    return true;
}

// Moves the first of the nodes from `place` on whose dependencies are all placed to `place`. Gives false if there is
// none.
static bool place_next(node_list *nodes, size_t place, struct number_map *placed)
{
    for (size_t i = place; i < nodes->count; i++) {
        struct shim_node *node = nodes->items[i];
        if (!is_ready(node, placed))
            continue;

        memmove(nodes->items + place + 1, nodes->items + place, (i - place) * sizeof(struct shim_node *));
        nodes->items[place] = node;
        number_map_put(placed, (uintptr_t)node, node);
        return true;
    }
    return false;
}

// Keeps the order of creation where the dependencies allow. Gives false if they form a cycle, here or in a child.
static bool sort_nodes(struct shim_graph *graph)
{
    struct number_map placed = {0};
    size_t count = 0;
    while (place_next(&graph->nodes, count, &placed))
        count++;
    number_map_release(&placed);
    if (count < graph->nodes.count)
        return false;

    VEC_EACH(node, graph->nodes)
        VEC_EACH(child, (*node)->children)
            if (!sort_nodes(*child))
                return false;
    return true;
}

enum status graph_instantiate(struct shim_graph **result, const struct shim_graph *graph, uint64_t flags)
{
    REQUIRE(result && handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    struct shim_graph *executable = graph_clone(graph);
    if (!sort_nodes(executable)) {
        graph_destroy(executable);
        return INVALID_VALUE;
    }

    executable->is_executable = true;
    executable->frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    *result = executable;
    return SUCCESS;
}

static enum status submit_nodes(const struct shim_graph *graph, CUstream stream);

// An `if` or a `while` runs its first body for any value but zero. An `if` may have a second, for zero.
static size_t body_index(const struct shim_node *node, unsigned value)
{
    if (node->condition_type == CU_GRAPH_COND_TYPE_SWITCH)
        return value;
    return value ? 0 : 1;
}

// The host reads the condition, so it waits here for the work before it.
static enum status run_conditional(const struct shim_node *node, CUstream stream)
{
    unsigned value;
    do {
        CHECK(copy_memory(flat_copy(&value, node->condition, sizeof value), cudaMemcpyDeviceToHost, stream,
                          WAIT_UNTIL_DONE));
        size_t body = body_index(node, value);
        if (body < node->children.count)
            CHECK(submit_nodes(node->children.items[body], stream));
    } while (node->condition_type == CU_GRAPH_COND_TYPE_WHILE && value);
    return SUCCESS;
}

static enum status submit_nodes(const struct shim_graph *graph, CUstream stream)
{
    VEC_EACH(each, graph->nodes) {
        const struct shim_node *node = *each;
        if (node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
            CHECK(run_conditional(node, stream));
        else if (node->type == CU_GRAPH_NODE_TYPE_GRAPH)
            CHECK(submit_nodes(node->children.items[0], stream));
        else if (node->type != CU_GRAPH_NODE_TYPE_EMPTY && !node->is_disabled)
            CHECK(stream_submit(stream, work_duplicate(node->work)));
    }
    return SUCCESS;
}

// What the last launch allocated must have been freed. While the stream still has work, a free may be on its way.
static enum status check_memory_is_free(const struct shim_graph *executable, CUstream stream)
{
    VEC_EACH(node, executable->nodes) {
        if ((*node)->type != CU_GRAPH_NODE_TYPE_MEM_ALLOC || stream_wait(stream, WAIT_ONLY_ASK) != SUCCESS)
            continue;
        const void *memory = (const void *)(uintptr_t)(*node)->work.request.graph_memory;
        REQUIRE(memory_locate(memory).kind == MEMORY_KIND_NONE, INVALID_VALUE);
    }
    return SUCCESS;
}

static enum status reset_condition(const struct graph_condition *condition, CUstream stream)
{
    struct fill_request fill = {.address = (uintptr_t)condition->word,
                                .width = 1,
                                .height = 1,
                                .value = condition->initial_value,
                                .element_size = sizeof condition->initial_value};
    return fill_memory(fill, stream);
}

static bool is_executable_graph(const struct shim_graph *graph)
{
    return handle_is(HANDLE_GRAPH, graph) && graph->is_executable;
}

enum status graph_launch(struct shim_graph *executable, CUstream stream)
{
    REQUIRE(is_executable_graph(executable), INVALID_VALUE);
    if (!executable->frees_on_launch)
        CHECK(check_memory_is_free(executable, stream));

    VEC_EACH(condition, executable->conditions)
        CHECK(reset_condition(condition, stream));
    return submit_nodes(executable, stream);
}

// Both graphs are sorted, so their nodes are compared by position.
static CUgraphExecUpdateResult compare_shapes(const struct shim_graph *a, const struct shim_graph *b)
{
    if (a->nodes.count != b->nodes.count)
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;

    for (size_t i = 0; i < a->nodes.count; i++) {
        if (a->nodes.items[i]->dependencies.count != b->nodes.items[i]->dependencies.count)
            return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        if (a->nodes.items[i]->type != b->nodes.items[i]->type)
            return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    }
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

// `donor` gets what `node` had, and is about to be destroyed with it.
static void take_contents(struct shim_node *node, struct shim_node *donor)
{
    struct shim_node old = *node;
    node->work = donor->work;
    node->children = donor->children;
    node->condition = donor->condition;
    donor->work = old.work;
    donor->children = old.children;
}

enum status graph_update(struct shim_graph *executable, const struct shim_graph *graph, CUgraphExecUpdateResult *result)
{
    struct shim_graph *donor;
    REQUIRE(is_executable_graph(executable), INVALID_VALUE);
    CHECK(graph_instantiate(&donor, graph, 0));

    *result = compare_shapes(executable, donor);
    bool fits = *result == CU_GRAPH_EXEC_UPDATE_SUCCESS;
    for (size_t i = 0; fits && i < donor->nodes.count; i++)
        take_contents(executable->nodes.items[i], donor->nodes.items[i]);

    graph_destroy(donor);
    return fits ? SUCCESS : GRAPH_UPDATE_FAILURE;
}
