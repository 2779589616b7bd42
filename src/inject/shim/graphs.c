// Graphs. An executable graph is a copy with its nodes in an order that can run, one after another, in one stream.
#include "inject/shim/shim.h"

struct graph *graph_create(void)
{
    return handle_new(HANDLE_GRAPH, sizeof(struct graph));
}

static enum node_kind kind_of(const struct command *command)
{
    switch (command->request.kind) {
    case REQUEST_LAUNCH:
        return NODE_KERNEL;
    case REQUEST_COPY:
        return NODE_COPY;
    case REQUEST_FILL:
        return NODE_FILL;
    case REQUEST_HOST_CALL:
        return NODE_HOST;
    case REQUEST_WAIT_EVENT:
        return NODE_WAIT;
    case REQUEST_RECORD:
        return NODE_RECORD;
    case REQUEST_REVIVE:
        return NODE_ALLOCATE;
    case REQUEST_FREE:
        return NODE_FREE;
    default:
        return NODE_EMPTY;
    }
}

enum status graph_add(struct graph *graph, struct node *const *dependencies, size_t count, struct command command,
                      struct node **result)
{
    bool valid = result && handle_is(HANDLE_GRAPH, graph) && (dependencies || !count);
    for (size_t i = 0; valid && i < count; i++)
        valid = handle_is(HANDLE_NODE, dependencies[i]) && dependencies[i]->graph == graph;
    if (!valid) {
        free(command.parameters);
        return INVALID_VALUE;
    }
    struct node *node = handle_new(HANDLE_NODE, sizeof *node);
    *node = (struct node){.graph = graph, .kind = kind_of(&command), .command = command};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(node->dependencies, dependencies[i]);
    VEC_PUSH(graph->nodes, node);
    *result = node; // Last, since it may point into `dependencies`.
    return SUCCESS;
}

enum status graph_add_child(struct graph *graph, struct node *const *dependencies, size_t count,
                            const struct graph *child, struct node **result)
{
    REQUIRE(handle_is(HANDLE_GRAPH, child), INVALID_VALUE);
    CHECK(graph_add(graph, dependencies, count, (struct command){0}, result));
    (*result)->kind = NODE_GRAPH;
    VEC_PUSH((*result)->children, graph_clone(child));
    return SUCCESS;
}

static struct command copy_of_command(struct command command)
{
    if (command.parameters)
        command.parameters =
            memcpy(allocate(command.request.payload_size), command.parameters, command.request.payload_size);
    return command;
}

struct graph *graph_clone(const struct graph *graph)
{
    struct graph *clone = graph_create();
    struct number_map copies = {0};
    VEC_EACH(node, graph->nodes) {
        struct node *copy = handle_new(HANDLE_NODE, sizeof *copy);
        *copy = (struct node){clone,
                              (*node)->kind,
                              copy_of_command((*node)->command),
                              .condition = (*node)->condition,
                              .condition_kind = (*node)->condition_kind,
                              .original = *node};
        VEC_EACH(child, (*node)->children)
            VEC_PUSH(copy->children, graph_clone(*child));
        VEC_PUSH(clone->nodes, copy);
        number_map_put(&copies, (uintptr_t)*node, copy);
    }
    VEC_EACH(copy, clone->nodes)
        VEC_EACH(dependency, (*copy)->original->dependencies)
            VEC_PUSH((*copy)->dependencies, number_map_get(&copies, (uintptr_t)*dependency));
    VEC_EACH(condition, graph->conditions)
        VEC_PUSH(clone->conditions, *condition);
    number_map_release(&copies);
    return clone;
}

void node_destroy(struct node *node)
{
    VEC_EACH(child, node->children)
        graph_destroy(*child);
    VEC_FREE(node->children);
    free(node->command.parameters);
    VEC_FREE(node->dependencies);
    VEC_FREE(node->arguments);
    handle_free(node);
}

enum status graph_destroy(struct graph *graph)
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    VEC_EACH(node, graph->nodes)
        node_destroy(*node);
    VEC_FREE(graph->nodes);
    VEC_FREE(graph->conditions);
    handle_free(graph);
    return SUCCESS;
}

// Keeps the order of creation where the dependencies allow. Gives false if they form a cycle.
static bool sort(struct graph *graph)
{
    struct number_map placed = {0};
    struct node **nodes = graph->nodes.items;
    bool possible = true;
    for (size_t next = 0; next < graph->nodes.count && possible; next++) {
        possible = false;
        for (size_t i = next; i < graph->nodes.count && !possible; i++) {
            struct node *node = nodes[i];
            possible = true;
            VEC_EACH(dependency, node->dependencies)
                possible &= number_map_get(&placed, (uintptr_t)*dependency) != NULL;
            if (!possible)
                continue;
            memmove(nodes + next + 1, nodes + next, (i - next) * sizeof(struct node *));
            nodes[next] = node;
            number_map_put(&placed, (uintptr_t)node, node);
        }
        VEC_EACH(child, nodes[next]->children)
            possible = possible && sort(*child);
    }
    number_map_release(&placed);
    return possible;
}

enum status graph_instantiate(struct graph **result, const struct graph *graph, bool frees_on_launch)
{
    REQUIRE(result && handle_is(HANDLE_GRAPH, graph), INVALID_VALUE);
    struct graph *executable = graph_clone(graph);
    if (!sort(executable)) {
        graph_destroy(executable);
        return INVALID_VALUE;
    }
    executable->is_executable = true;
    executable->frees_on_launch = frees_on_launch;
    *result = executable;
    return SUCCESS;
}

static enum status run(const struct graph *graph, void *stream);

// The host reads the condition, so it waits here for the work before it.
static enum status run_conditional(const struct node *node, void *stream)
{
    for (unsigned value;;) {
        CHECK(copy_memory(flat_copy(&value, node->condition, sizeof value), DEVICE_TO_HOST, stream, WAIT_UNTIL_DONE));
        size_t body = node->condition_kind == CONDITION_SWITCH ? value : !value;
        if (body < node->children.count)
            CHECK(run(node->children.items[body], stream));
        if (node->condition_kind != CONDITION_WHILE || !value)
            return SUCCESS;
    }
}

static enum status run(const struct graph *graph, void *stream)
{
    VEC_EACH(each, graph->nodes) {
        const struct node *node = *each;
        if (node->kind == NODE_CONDITIONAL)
            CHECK(run_conditional(node, stream));
        else if (node->kind == NODE_GRAPH)
            CHECK(run(node->children.items[0], stream));
        else if (node->kind != NODE_EMPTY && !node->disabled)
            CHECK(stream_submit(stream, copy_of_command(node->command)));
    }
    return SUCCESS;
}

enum status graph_launch(struct graph *graph, void *stream)
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && graph->is_executable, INVALID_VALUE);
    VEC_EACH(node, graph->nodes) // Memory from the last launch must have been freed.
        if ((*node)->kind == NODE_ALLOCATE && !graph->frees_on_launch && stream_wait(stream, WAIT_ONLY_ASK) == SUCCESS)
            REQUIRE(memory_locate((void *)(uintptr_t)(*node)->command.request.values[0]).kind == MEMORY_KIND_NONE,
                    INVALID_VALUE);
    VEC_EACH(condition, graph->conditions)
        CHECK(fill_memory(
            (struct fill_request){(uintptr_t)condition->word, 0, 1, 1, condition->initial, sizeof(unsigned)}, stream));
    return run(graph, stream);
}

enum status graph_update(struct graph *executable, const struct graph *graph, int *why)
{
    enum { TOPOLOGY_CHANGED = 2, NODE_TYPE_CHANGED = 3 };
    struct graph *fresh;
    REQUIRE(handle_is(HANDLE_GRAPH, executable) && executable->is_executable, INVALID_VALUE);
    CHECK(graph_instantiate(&fresh, graph, false));
    *why = fresh->nodes.count == executable->nodes.count ? 0 : TOPOLOGY_CHANGED;
    for (size_t i = 0; i < fresh->nodes.count && !*why; i++) {
        const struct node *old = executable->nodes.items[i], *node = fresh->nodes.items[i];
        *why = old->dependencies.count != node->dependencies.count ? TOPOLOGY_CHANGED
               : old->kind != node->kind                           ? NODE_TYPE_CHANGED
                                                                   : 0;
    }
    for (size_t i = 0; i < fresh->nodes.count && !*why; i++) {
        struct node *old = executable->nodes.items[i], *node = fresh->nodes.items[i], held = *old;
        old->command = node->command;
        old->children = node->children;
        old->condition = node->condition;
        node->command = held.command;
        node->children = held.children;
    }
    graph_destroy(fresh);
    return *why ? GRAPH_UPDATE_FAILURE : SUCCESS;
}

enum status node_set(struct node *node, struct command command)
{
    bool fits = handle_is(HANDLE_NODE, node) && node->kind == kind_of(&command);
    free(fits ? node->command.parameters : command.parameters);
    REQUIRE(fits, INVALID_VALUE);
    node->command = command;
    return SUCCESS;
}

struct node *graph_copy_of(const struct graph *graph, const struct node *original)
{
    if (handle_is(HANDLE_GRAPH, graph))
        VEC_EACH(node, graph->nodes)
            if ((*node)->original == original)
                return *node;
    return NULL;
}
