// Keeps lists of edges, and hands them to the program.
#include "inject/shim/edges.h"

#include "inject/shim/require.h"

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

enum status edge_list_export(const struct edge_list *list, struct shim_node **nodes, CUgraphEdgeData *data,
                             size_t *count)
{
    REQUIRE(count && (nodes || !data), INVALID_VALUE);
    if (nodes && !data)
        REQUIRE(!edge_span_has_data(edge_list_span(list)), LOSSY_QUERY);

    for (size_t i = 0; data && i < *count; i++)
        data[i] = i < list->data.count ? list->data.items[i] : (CUgraphEdgeData){0};
    return node_list_export(&list->nodes, nodes, count);
}

bool edge_span_has_data(struct edge_span span)
{
    for (size_t i = 0; span.data && i < span.count; i++)
        if (span.data[i].type || span.data[i].from_port)
            return true;
    return false;
}

bool edge_span_has(struct edge_span span, const struct shim_node *node)
{
    for (size_t i = 0; i < span.count; i++)
        if (span.nodes[i] == node)
            return true;
    return false;
}

void edge_list_push(struct edge_list *list, struct shim_node *node, CUgraphEdgeData data)
{
    VEC_PUSH(list->nodes, node);
    VEC_PUSH(list->data, data);
}

void edge_list_add_missing(struct edge_list *list, struct edge_span span)
{
    for (size_t i = 0; i < span.count; i++)
        if (!edge_span_has(edge_list_span(list), span.nodes[i]))
            edge_list_push(list, span.nodes[i], edge_span_data(span, i));
}

bool edge_list_remove(struct edge_list *list, const struct shim_node *node)
{
    for (size_t i = 0; i < list->nodes.count; i++) {
        if (list->nodes.items[i] == node) {
            VEC_REMOVE(list->nodes, i);
            VEC_REMOVE(list->data, i);
            return true;
        }
    }
    return false;
}

void edge_list_clear(struct edge_list *list)
{
    list->nodes.count = 0;
    list->data.count = 0;
}

void edge_list_release(struct edge_list *list)
{
    VEC_FREE(list->nodes);
    VEC_FREE(list->data);
}
