// The driver API: the graph calls whose forms differ from the runtime's.
#include "inject/shim/driver.h"

struct driver_kernel_node {
    struct kernel_node basic;
    const void *kernel; // A library's, in place of the function.
};

static enum status driver_kernel_command(const struct driver_kernel_node *node, struct command *command)
{
    REQUIRE(node, INVALID_VALUE);
    struct kernel_node basic = node->basic;
    basic.function = basic.function ? basic.function : node->kernel;
    return kernel_node_command(&basic, command);
}

static enum status driver_copy_command(const struct driver_volume_copy *node, struct command *command)
{
    *command = copy_command((struct copy_request){0});
    return read_driver_copy(node, &command->request.copy);
}

#define NODE_KIND(name, suffix, type, make_command) \
    DRIVER_ANYWHERE(cuGraphAdd##name##Node##suffix, (NODE_PLACE, const type *parameters), \
                    (node, graph, after, count, parameters)) \
    { \
        struct command command; \
        CHECK(make_command(parameters, &command)); \
        return graph_add(graph, after, count, command, node); \
    } \
    DRIVER_ANYWHERE(cuGraph##name##NodeSetParams##suffix, (struct node * node, const type *parameters), \
                    (node, parameters)) \
    { \
        struct command command; \
        CHECK(make_command(parameters, &command)); \
        return node_set(node, command); \
    } \
    DRIVER_ANYWHERE(cuGraphExec##name##NodeSetParams##suffix, \
                    (struct graph * graph, struct node * node, const type *parameters), (graph, node, parameters)) \
    { \
        return do_cuGraph##name##NodeSetParams##suffix(graph_copy_of(graph, node), parameters); \
    }

NODE_KIND(Kernel, _v2, struct driver_kernel_node, driver_kernel_command)
NODE_KIND(Memcpy, , struct driver_volume_copy, driver_copy_command)

static struct driver_volume unified_side(struct copy_side side, const struct copy_request *copy)
{
    enum { IN_UNIFIED_MEMORY = 4 };
    size_t pitch = side.pitch ? side.pitch : copy->width;
    return (struct driver_volume){.kind = (enum driver_memory)IN_UNIFIED_MEMORY,
                                  .device = side.address,
                                  .pitch = pitch,
                                  .height = side.slice_pitch && pitch ? side.slice_pitch / pitch : copy->height};
}

DRIVER_ANYWHERE(cuGraphMemcpyNodeGetParams, (const struct node *node, struct driver_volume_copy *result),
                (node, result))
{
    REQUIRE(result && handle_is(HANDLE_NODE, node) && node->kind == NODE_COPY, INVALID_VALUE);
    const struct copy_request *copy = &node->command.request.copy;
    *result = (struct driver_volume_copy){
        unified_side(copy->from, copy), unified_side(copy->to, copy), {copy->width, copy->height, copy->depth}};
    return SUCCESS;
}

// The other kinds of node are described as in the runtime.
struct driver_node {
    enum node_kind kind;
    int reserved[3];
    union {
        struct driver_kernel_node kernel;
        struct {
            int flags[2];
            const void *context;
            struct driver_volume_copy copy;
        };
    };
};

DRIVER_ANYWHERE(cuGraphAddNode, (NODE_PLACE, struct driver_node *any), (node, graph, after, count, any))
{
    REQUIRE(any, INVALID_VALUE);
    if (any->kind == NODE_KERNEL)
        return do_cuGraphAddKernelNode_v2(node, graph, after, count, &any->kernel);
    if (any->kind == NODE_COPY)
        return do_cuGraphAddMemcpyNode(node, graph, after, count, &any->copy);
    return add_described_node(node, graph, after, count, (struct any_node *)any);
}

DRIVER_ANYWHERE(cuGraphAddNode_v2,
                (struct node * *node, struct graph *graph, struct node *const *after, const void *edges, size_t count,
                 struct driver_node *any),
                (node, graph, after, edges, count, any))
{
    return do_cuGraphAddNode(node, graph, after, count, any);
}

DRIVER_ANYWHERE(cuGraphConditionalHandleCreate,
                (void **handle, struct graph *graph, const void *context, unsigned initial, unsigned is_reset),
                (handle, graph, context, initial, is_reset))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context), INVALID_VALUE);
    return condition_create(handle, graph, initial, is_reset);
}

// The parameters that follow are for describing a failure.
DRIVER_ANYWHERE(cuGraphInstantiate, (struct graph * *result, const struct graph *graph), (result, graph))
{
    return graph_instantiate(result, graph, false);
}
DRIVER_ALIAS(cuGraphInstantiate_v2, cuGraphInstantiate);
