// Sorts a graph's nodes into an order that can run, and submits them in it.
#include "inject/shim/executable_graphs.h"

#include "base/map.h"
#include "inject/origin.h"
#include "inject/shim/connection.h"
#include "inject/shim/graph_order.h"
#include "inject/shim/memory.h"
#include "inject/shim/require.h"
#include "inject/shim/stream_capture.h"
#include "inject/shim/transfers.h"

static bool is_ready(const struct shim_node *node, const struct number_map *placed)
{
    VEC_EACH(dependency, node->dependencies.nodes)
        if (!number_map_get(placed, (uintptr_t)*dependency))
            return false;
    return true;
}

static bool may_block(const struct shim_node *node)
{
    return node->work.routine && node->work.routine->may_block;
}

// Moves the first of the nodes from `place` on whose dependencies are all placed to `place`. Gives false if there is
// none.
static bool place_next(node_list *nodes, size_t place, struct number_map *placed, bool allows_blocking)
{
    for (size_t i = place; i < nodes->count; i++) {
        struct shim_node *node = nodes->items[i];
        if (!is_ready(node, placed) || (may_block(node) && !allows_blocking))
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
    VEC_EACH(node, graph->nodes)
        VEC_PUSH(graph->order, *node);

    // A node that may block comes as late as it can, since it may be waiting for a node that it does not depend on.
    struct number_map placed = {0};
    size_t count = 0;
    while (place_next(&graph->order, count, &placed, false) || place_next(&graph->order, count, &placed, true))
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

static bool are_valid_flags(uint64_t flags)
{
    const uint64_t in_conflict =
        CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
    const uint64_t all =
        in_conflict | CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    return !(flags & ~all) && (flags & in_conflict) != in_conflict;
}

enum status graph_instantiate_with(struct shim_graph **result, struct shim_graph *graph,
                                   CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    REQUIRE(parameters, INVALID_VALUE);
    parameters->hErrNode_out = NULL;
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    REQUIRE(result && is_plain_graph(graph) && are_valid_flags(parameters->flags), INVALID_VALUE);
    CHECK(captures_allow_unsafe_call());

    bool has_memory = graph_has_memory_nodes(graph);
    if (has_memory)
        REQUIRE(!graph->partner && !graph->is_child, NOT_SUPPORTED);

    struct shim_graph *executable = graph_clone(graph);
    if (!sort_nodes(executable)) {
        graph_destroy(executable);
        parameters->result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
        return INVALID_VALUE;
    }

    if (has_memory) {
        graph->partner = executable;
        executable->partner = graph;
    }
    executable->is_executable = true;
    executable->flags = parameters->flags;
    executable->launch_event = new_unique_id();

    static uint32_t executable_count;
    executable->number = __atomic_add_fetch(&executable_count, 1, __ATOMIC_RELAXED);

    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    *result = executable;
    return SUCCESS;
}

enum status graph_instantiate(struct shim_graph **result, struct shim_graph *graph, uint64_t flags)
{
    // There is no stream to upload it in.
    REQUIRE(!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD), INVALID_VALUE);
    return graph_instantiate_with(result, graph, &(CUDA_GRAPH_INSTANTIATE_PARAMS){.flags = flags});
}

// `parent` is the node that holds the graph, or null.
static enum status submit_nodes(const struct shim_graph *graph, const struct shim_node *parent, CUstream stream);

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
    struct work_item read = node_copy_work(node);
    read.request.kind = REQUEST_COPY;
    read.request.copy = flat_copy(&value, node->condition, sizeof value);
    read.request.waiting = WAIT_UNTIL_DONE;

    do {
        CHECK(stream_submit(stream, read));
        size_t body = body_index(node, value);
        if (body < node->children.count)
            CHECK(submit_nodes(node->children.items[body], node, stream));
    } while (node->condition_type == CU_GRAPH_COND_TYPE_WHILE && value);
    return SUCCESS;
}

static enum status submit_nodes(const struct shim_graph *graph, const struct shim_node *parent, CUstream stream)
{
    VEC_EACH(each, graph->order) {
        const struct shim_node *node = *each;
        CHECK(graph_order_enter(node, parent, stream));
        if (node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
            CHECK(run_conditional(node, stream));
        else if (node->type == CU_GRAPH_NODE_TYPE_GRAPH)
            CHECK(submit_nodes(node->children.items[0], node, stream));
        else if (node->type != CU_GRAPH_NODE_TYPE_EMPTY && !node->is_disabled)
            CHECK(stream_submit(stream, node_copy_work(node)));
    }
    return parent ? graph_order_return(parent, graph, stream) : SUCCESS;
}

// The question is asked in the node's name, since the program learns nothing from the answer.
static bool is_idle_for(const struct shim_node *node, CUstream stream)
{
    stream_set_node((uintptr_t)node);
    enum status status = stream_wait(stream, WAIT_ONLY_ASK);
    stream_set_node(0);
    return status == SUCCESS;
}

// What the last launch allocated must have been freed. While the stream still has work, a free may be on its way.
static enum status check_memory_is_free(const struct shim_graph *executable, CUstream stream)
{
    VEC_EACH(node, executable->nodes) {
        if ((*node)->type != CU_GRAPH_NODE_TYPE_MEM_ALLOC || !is_idle_for(*node, stream))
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

// Resets the conditions of the graph and its children, and takes the launch's own references to their user objects.
static enum status prepare_launch(const struct shim_graph *graph, CUstream stream, share_list *objects)
{
    shares_add_copies(objects, &graph->objects);
    VEC_EACH(condition, graph->conditions)
        CHECK(reset_condition(condition, stream));

    VEC_EACH(node, graph->nodes)
        VEC_EACH(child, (*node)->children)
            CHECK(prepare_launch(*child, stream, objects));
    return SUCCESS;
}

static void label_node(struct shim_node *node, const struct graph_step *step)
{
    node->work.request.graph_step = *step;
    VEC_EACH(child, node->children)
        VEC_EACH(inner, (*child)->nodes)
            label_node(*inner, step);
}

// Counts a launch, and writes into each node's work that it belongs to that launch.
static void label_nodes(struct shim_graph *executable)
{
    executable->launch_count++;
    struct graph_step step = {.graph = executable->number, .launch = executable->launch_count};
    origin_record(step.launch_origin, NULL);

    for (step.node = 0; step.node < executable->nodes.count; step.node++)
        label_node(executable->nodes.items[step.node], &step);
}

enum status graph_launch(struct shim_graph *executable, CUstream stream)
{
    struct shim_stream *found;
    REQUIRE(is_executable_graph(executable), INVALID_VALUE);
    CHECK(stream_find_uncaptured(stream, &found));

    // Launching a graph is safe during any capture, whatever its nodes do.
    CAPTURES_RELAXED;
    if (!(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH))
        CHECK(check_memory_is_free(executable, stream));

    if (session()->checking)
        label_nodes(executable);
    CHECK(graph_order_begin(executable, stream));

    share_list objects = {0};
    enum status status = prepare_launch(executable, stream, &objects);
    if (status == SUCCESS)
        status = submit_nodes(executable, NULL, stream);
    graph_order_end(executable, stream);
    if (status == SUCCESS)
        return shares_release_in_stream(objects, stream);

    shares_release(&objects);
    return status;
}
