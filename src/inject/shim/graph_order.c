// Sends a graph's edges to warpstep as its nodes are submitted.
#include "inject/shim/graph_order.h"

#include "inject/shim/connection.h"
#include "inject/shim/require.h"
#include "inject/shim/streams.h"

typedef VEC(struct node_edge) node_edge_list;

static enum status send_to_checks(struct request request, const void *payload, CUstream handle)
{
    if (!session()->checking)
        return SUCCESS;

    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    return stream_exchange(stream, &request, payload, NULL);
}

enum status graph_order_begin(const struct shim_graph *executable, CUstream stream)
{
    session()->has_streams = true;
    return send_to_checks((struct request){.kind = REQUEST_WAIT_EVENT, .event = executable->launch_event}, NULL,
                          stream);
}

// This can fail only because a kernel has faulted, which the program's next call will hear of.
void graph_order_end(const struct shim_graph *executable, CUstream stream)
{
    stream_set_node(0);
    send_to_checks((struct request){.kind = REQUEST_RECORD, .event = executable->launch_event}, NULL, stream);
}

// This frees the edges.
static enum status enter(const struct shim_node *node, node_edge_list edges, CUstream stream)
{
    stream_set_node((uintptr_t)node);
    struct request request = {.kind = REQUEST_ENTER_NODE, .payload_size = VEC_BYTES(edges)};
    enum status status = send_to_checks(request, edges.items, stream);
    VEC_FREE(edges);
    return status;
}

static enum edge_kind kind_of_edge(CUgraphEdgeData data)
{
    if (data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC && data.from_port)
        return EDGE_PROGRAMMATIC;
    return data.from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER ? EDGE_LAUNCH_ORDER : EDGE_ORDINARY;
}

enum status graph_order_enter(const struct shim_node *node, const struct shim_node *parent, CUstream stream)
{
    node_edge_list edges = {0};
    struct edge_span given = edge_list_span(&node->dependencies);
    for (size_t i = 0; i < given.count; i++)
        VEC_PUSH(edges, {(uintptr_t)given.nodes[i], kind_of_edge(edge_span_data(given, i))});

    if (parent && !given.count)
        VEC_PUSH(edges, {(uintptr_t)parent, EDGE_ORDINARY});
    return enter(node, edges, stream);
}

enum status graph_order_return(const struct shim_node *parent, const struct shim_graph *child, CUstream stream)
{
    node_edge_list edges = {0};
    VEC_PUSH(edges, {(uintptr_t)parent, EDGE_ORDINARY});
    VEC_EACH(node, child->nodes)
        VEC_PUSH(edges, {(uintptr_t)*node, EDGE_ORDINARY});
    return enter(parent, edges, stream);
}
