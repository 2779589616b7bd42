// Orders the blocks in three steps:
//   1. A depth-first walk finds the back edges, which are those that lead to an ancestor in the walk.
//   2. Each loop is collected backwards from its header, inner loops first, which gives every block a loop depth.
//   3. A topological sort without the back edges picks, among the blocks that are ready, the one deepest in loops. That
//      finishes a loop before its exits. Ties keep the order of the text.
#include "engine/lowering/block_order.h"

#define NO_BLOCK UINT32_MAX

struct block_node {
    uint32_t entered, left;  // When the walk came to it and finished with it. Zero if it cannot be reached.
    uint32_t next_successor; // The first that the walk has not tried.
    uint32_t header;         // That of the innermost loop around it, not counting a loop that it heads itself.
    uint32_t outermost;      // A union-find link towards the header of the outermost loop found around it so far.
    uint32_t loop_depth;
    uint32_t waiting; // How many forward edges come from blocks that have no place yet.
};

struct block_graph {
    const struct basic_block *blocks;
    struct block_node *nodes;
    uint32_t *preorder; // The blocks that can be reached, as the walk came to them.
    size_t reachable;
    uint32_t clock;
    VEC(uint32_t) pending; // Each step's work list.
};

static uint32_t pop_pending(struct block_graph *graph)
{
    uint32_t block = VEC_LAST(graph->pending);
    graph->pending.count--;
    return block;
}

static bool descends_from(const struct block_graph *graph, uint32_t block, uint32_t ancestor)
{
    const struct block_node *nodes = graph->nodes;
    return nodes[ancestor].entered <= nodes[block].entered && nodes[block].left <= nodes[ancestor].left;
}

static bool is_back_edge(const struct block_graph *graph, uint32_t from, uint32_t to)
{
    return descends_from(graph, from, to);
}

static void enter_block(struct block_graph *graph, uint32_t block)
{
    graph->clock++;
    graph->nodes[block].entered = graph->clock;
    graph->preorder[graph->reachable] = block;
    graph->reachable++;
    VEC_PUSH(graph->pending, block);
}

static void walk_depth_first(struct block_graph *graph)
{
    enter_block(graph, 0);
    while (graph->pending.count) {
        const struct basic_block *block = &graph->blocks[VEC_LAST(graph->pending)];
        struct block_node *node = &graph->nodes[VEC_LAST(graph->pending)];
        if (node->next_successor == block->successors.count) {
            graph->clock++;
            node->left = graph->clock;
            pop_pending(graph);
            continue;
        }

        uint32_t next = block->successors.items[node->next_successor];
        node->next_successor++;
        if (!graph->nodes[next].entered)
            enter_block(graph, next);
    }
}

// The header of the outermost loop found so far that holds the block, or else the block itself.
static uint32_t find_outermost(struct block_node *nodes, uint32_t block)
{
    while (nodes[block].outermost != block) {
        nodes[block].outermost = nodes[nodes[block].outermost].outermost;
        block = nodes[block].outermost;
    }
    return block;
}

// A loop is the descendants of its header that lead back to it. An inner loop joins as a whole, through its header.
static void collect_loop(struct block_graph *graph, uint32_t header)
{
    VEC_PUSH(graph->pending, header);
    while (graph->pending.count) {
        const struct basic_block *block = &graph->blocks[pop_pending(graph)];
        VEC_EACH(predecessor, block->predecessors) {
            uint32_t member = find_outermost(graph->nodes, *predecessor);
            if (member != header && descends_from(graph, member, header)) {
                graph->nodes[member].header = header;
                graph->nodes[member].outermost = header;
                VEC_PUSH(graph->pending, member);
            }
        }
    }
}

static void find_loop_depths(struct block_graph *graph)
{
    for (size_t i = graph->reachable; i-- > 0;)
        collect_loop(graph, graph->preorder[i]);

    for (size_t i = 0; i < graph->reachable; i++) {
        struct block_node *node = &graph->nodes[graph->preorder[i]];
        if (node->header != NO_BLOCK)
            node->loop_depth = graph->nodes[node->header].loop_depth + 1;
    }
}

static bool goes_first(const struct block_node *nodes, uint32_t a, uint32_t b)
{
    if (nodes[a].loop_depth != nodes[b].loop_depth)
        return nodes[a].loop_depth > nodes[b].loop_depth;
    return a < b;
}

static uint32_t take_best_pending(struct block_graph *graph)
{
    uint32_t *best = graph->pending.items;
    VEC_EACH(candidate, graph->pending)
        if (goes_first(graph->nodes, *candidate, *best))
            best = candidate;

    uint32_t block = *best;
    *best = pop_pending(graph);
    return block;
}

// Fills the first `reachable` places of the order.
static void sort_reachable(struct block_graph *graph, uint32_t *order)
{
    for (size_t i = 0; i < graph->reachable; i++) {
        uint32_t block = graph->preorder[i];
        VEC_EACH(successor, graph->blocks[block].successors)
            if (!is_back_edge(graph, block, *successor))
                graph->nodes[*successor].waiting++;
    }

    VEC_PUSH(graph->pending, 0);
    for (size_t placed = 0; graph->pending.count; placed++) {
        uint32_t block = take_best_pending(graph);
        order[placed] = block;
        VEC_EACH(successor, graph->blocks[block].successors) {
            if (is_back_edge(graph, block, *successor))
                continue;
            graph->nodes[*successor].waiting--;
            if (!graph->nodes[*successor].waiting)
                VEC_PUSH(graph->pending, *successor);
        }
    }
}

uint32_t *order_blocks(struct lowering *lowering)
{
    size_t count = lowering->blocks.count;
    struct block_graph graph = {.blocks = lowering->blocks.items,
                                .nodes = ARENA_ARRAY(&lowering->scratch, struct block_node, count),
                                .preorder = ARENA_ARRAY(&lowering->scratch, uint32_t, count)};
    for (uint32_t i = 0; i < count; i++)
        graph.nodes[i] = (struct block_node){.header = NO_BLOCK, .outermost = i};

    uint32_t *order = ARENA_ARRAY(&lowering->scratch, uint32_t, count);
    walk_depth_first(&graph);
    find_loop_depths(&graph);
    sort_reachable(&graph, order);
    VEC_FREE(graph.pending);

    size_t placed = graph.reachable;
    for (uint32_t i = 0; i < count; i++) {
        if (!graph.nodes[i].entered) {
            order[placed] = i;
            placed++;
        }
    }
    return order;
}
