// Opens nodes in order of their worth until there is no more room, and then lists them depth first.
#include "debugger/why/outline.h"

#include <math.h>

#include "debugger/state.h"
#include "debugger/why/nodes.h"
#include "debugger/why/numbers.h"
#include "debugger/why/records.h"

struct waiting_node {
    struct tree_node *node;
    unsigned depth; // Below the top, or below the nearest suspect.
    bool is_under_suspect;
    bool leads; // It makes up most of the top or of a suspect, and so does each node in between.
};

struct outliner {
    struct explanation *why;
    const struct tree_node *top;
    unsigned most_nodes, shown;
    VEC(struct waiting_node) waiting;
    struct number_map is_spread; // The nodes whose children are shown.
    struct number_map explained; // By statement, the node that shows its operands.
    VEC(struct why_row) rows;
};

// On a trail, only the input that was spoilt matters, until the statement that is at fault.
static size_t count_shown_children(const struct outliner *outliner, const struct tree_node *node)
{
    bool follows_trail = node->child_count && node->children[0]->is_on_trail;
    bool was_asked_for = node == outliner->top && node->shown.parent;
    return follows_trail && !node->statement->cause && !was_asked_for ? 1 : node->child_count;
}

static bool is_worth_more(struct waiting_node a, struct waiting_node b)
{
    if (a.node->shown.is_suspect != b.node->shown.is_suspect)
        return a.node->shown.is_suspect;
    if (a.leads != b.leads)
        return a.leads;
    if (a.is_under_suspect != b.is_under_suspect)
        return a.is_under_suspect;
    return a.depth < b.depth;
}

static struct waiting_node take_best(struct outliner *outliner)
{
    size_t best = 0;
    for (size_t i = 1; i < outliner->waiting.count; i++)
        if (is_worth_more(outliner->waiting.items[i], outliner->waiting.items[best]))
            best = i;

    struct waiting_node taken = outliner->waiting.items[best];
    VEC_REMOVE(outliner->waiting, best);
    return taken;
}

static bool has_room(const struct outliner *outliner, struct waiting_node waiting, size_t count)
{
    if (waiting.node == outliner->top || waiting.node->is_on_trail)
        return true;
    if (waiting.leads && waiting.is_under_suspect)
        return outliner->shown + count <= 2 * outliner->most_nodes;
    return outliner->shown + count <= outliner->most_nodes && outliner->why->effort < MOST_EFFORT;
}

static double size_of_child(const struct tree_node *child)
{
    return child->value && !child->value->is_tested ? fabs(number_of_value(child->value)) : 0;
}

// Whether the child is all that a line moves, or is more than the rest of a sum.
static bool outweighs_siblings(const struct tree_node *node, size_t index)
{
    if (!node->statement || node->shown.kind != WHY_COMPUTED || node->statement->combination > COMBINES_SUM)
        return false;

    double rest = 0;
    for (size_t i = 0; i < node->child_count; i++)
        if (i != index)
            rest += size_of_child(node->children[i]);
    return size_of_child(node->children[index]) > rest;
}

static struct error *spread(struct outliner *outliner, struct waiting_node waiting)
{
    struct tree_node *node = waiting.node;
    bool is_value = node->subject == SHOWS_VALUE;
    const struct tree_node *twin = is_value ? number_map_get(&outliner->explained, (uintptr_t)node->statement) : NULL;
    if (twin) {
        node->shown.same_as = &twin->shown;
        return NULL;
    }

    bool is_too_deep = !waiting.leads && waiting.depth > outliner->most_nodes / 3;
    if (is_too_deep || !has_room(outliner, waiting, 1))
        return NULL;
    TRY(node_open(outliner->why, node));
    size_t count = count_shown_children(outliner, node);
    if (!has_room(outliner, waiting, count))
        return NULL;

    number_map_put(&outliner->is_spread, (uintptr_t)node, node);
    if (is_value)
        number_map_put(&outliner->explained, (uintptr_t)node->statement, node);

    // A long trail is shortened when it is listed, so it takes no more than half of the room.
    if (count != 1 || !node->children[0]->is_on_trail || outliner->shown < outliner->most_nodes / 2)
        outliner->shown += (unsigned)count;

    for (size_t i = 0; i < count; i++) {
        const struct why_node *child = &node->children[i]->shown;
        bool leads = child->is_suspect || (waiting.leads && outweighs_siblings(node, i));
        bool is_cut_off = node->children[i]->is_on_trail && node->children[i]->statement->is_trail_cut;
        if (child->may_open && !child->is_background && !is_cut_off)
            VEC_PUSH(outliner->waiting, {node->children[i], child->is_suspect ? 0 : waiting.depth + 1,
                                         waiting.is_under_suspect || child->is_suspect, leads});
    }
    return NULL;
}

// Listing

static size_t count_listed_children(const struct outliner *outliner, const struct tree_node *node)
{
    return number_map_get(&outliner->is_spread, (uintptr_t)node) ? count_shown_children(outliner, node) : 0;
}

// Gives the one child that is shown, if that is the next step of a trail.
static struct tree_node *next_on_trail(const struct outliner *outliner, const struct tree_node *node)
{
    return count_listed_children(outliner, node) == 1 && node->children[0]->is_on_trail ? node->children[0] : NULL;
}

static void add_row(struct outliner *outliner, struct tree_node *node, const struct tree_node *above, unsigned indent)
{
    node_number(outliner->why, node);
    bool has_more = node->is_open ? count_listed_children(outliner, node) < node->child_count : node->shown.may_open;
    VEC_PUSH(outliner->rows, {&node->shown, above ? &above->shown : NULL, indent, has_more});
}

// The steps of a trail are listed under one another, so that a long one does not run off the screen.
static void list_rows(struct outliner *outliner, struct tree_node *node, const struct tree_node *above, unsigned indent)
{
    size_t length = 0;
    for (const struct tree_node *step = next_on_trail(outliner, node); step; step = next_on_trail(outliner, step))
        length++;

    add_row(outliner, node, above, indent);
    above = node;
    size_t head = outliner->most_nodes / 4, tail = outliner->most_nodes / 3 + 1;
    size_t left_out = length > head + tail + 1 ? length - head - tail : 0;
    for (size_t i = 0; i < length; i++) {
        node = next_on_trail(outliner, node);
        if (i == head && left_out)
            VEC_PUSH(outliner->rows, {.indent = indent + 1, .left_out = left_out});
        if (i < head || i >= head + left_out) {
            add_row(outliner, node, above, indent + 1);
            above = node;
        }
    }

    for (size_t i = 0; i < count_listed_children(outliner, node); i++)
        list_rows(outliner, node->children[i], node, indent + (length ? 2 : 1));
}

struct error *why_outline(struct debugger *debugger, const struct why_node *top, unsigned most_nodes,
                          struct arena *arena, struct why_outline *outline)
{
    struct tree_node *node = (struct tree_node *)top;
    struct outliner outliner = {debugger->explanation, node, most_nodes, .shown = 1};
    debugger->interrupt = false;
    VEC_PUSH(outliner.waiting, {node, .leads = true});

    struct error *error = NULL;
    while (!error && outliner.waiting.count)
        error = spread(&outliner, take_best(&outliner));
    records_end_question(outliner.why);

    if (!error)
        list_rows(&outliner, node, NULL, 0);
    *outline = (struct why_outline){VEC_TO_ARENA(arena, outliner.rows), outliner.rows.count};

    struct error *no_timeline = NULL;
    VEC_EACH(row, outliner.rows)
        if (!no_timeline && row->node && row->node->kind == WHY_UNKNOWN)
            no_timeline = need_timeline(debugger);
    if (no_timeline)
        outline->advice = error_to_arena(no_timeline, arena);

    VEC_FREE(outliner.waiting);
    VEC_FREE(outliner.rows);
    number_map_release(&outliner.is_spread);
    number_map_release(&outliner.explained);
    return error;
}
