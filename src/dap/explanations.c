// Describes the nodes of an explanation in the prompt's words.
#include "dap/explanations.h"

#include "commands/wording/why.h"
#include "dap/server.h"
#include "dap/sources.h"
#include "dap/stack.h"
#include "debugger/why/tree.h"

struct node_words {
    const char *label;  // As in "sum = 3.5".
    const char *remark; // Where it came from.
};

static struct node_words word_node(const struct why_node *node, struct arena *arena)
{
    AUTO_TEXT struct text label = {0};
    struct sink label_sink = sink_to_text(&label);
    print_why_value(&label_sink, node);

    AUTO_TEXT struct text remark = {0};
    struct sink remark_sink = sink_to_text(&remark);
    print_why_remark(&remark_sink, node, node->parent);

    return (struct node_words){.label = arena_format(arena, "%s", text_string(&label)),
                               .remark = arena_format(arena, "%s", text_string(&remark))};
}

static struct error *find_node(struct server *server, json_int_t number, json_int_t generation,
                               const struct why_node **node)
{
    if (generation != why_generation(server->debugger))
        return error_new("The program has run on, or been changed, since this was explained. Ask again.");
    return why_find(server->debugger, (uint64_t)number, node);
}

struct error *requested_node(struct server *server, json_t *arguments, const struct why_node **node)
{
    json_int_t number, generation;
    TRY(json_take(arguments, "{s:I, s:I}", "node", &number, "generation", &generation));
    if (number < 1)
        return error_new("Nodes are numbered from 1.");
    return find_node(server, number, generation, node);
}

// For a view

static void describe_node(struct server *server, const struct why_node *node, json_t *description)
{
    AUTO_ARENA struct arena arena = {0};
    struct node_words words = word_node(node, &arena);

    json_add(description, "{s:I, s:I}", "node", (json_int_t)node->number, "generation",
             (json_int_t)why_generation(server->debugger));
    json_add(description, "{s:o, s:o}", "label", json_text(words.label), "remark", json_text(words.remark));
    json_add(description, "{s:b, s:b, s:b}", "canOpen", node->may_open, "canGo", node->can_go, "isSuspect",
             node->is_suspect);
    add_source_line(server, description, "source", node->position);
}

struct error *on_why(struct server *server, json_t *arguments, json_t *body)
{
    const char *expression;
    struct frame frame;
    TRY(json_take(arguments, "{s:s}", "expression", &expression));
    TRY(requested_frame(server, arguments, &frame));

    const struct why_node *root;
    struct frame previous = select_frame_briefly(&frame);
    struct error *error = why_explain(&frame, expression, &root);
    frame_select(&previous);
    TRY(error);

    describe_node(server, root, body);
    return NULL;
}

struct error *on_why_inputs(struct server *server, json_t *arguments, json_t *body)
{
    const struct why_node *node;
    struct why_children children;
    TRY(requested_node(server, arguments, &node));
    TRY(why_open(server->debugger, node, &children));

    json_t *inputs = json_array();
    for (size_t i = 0; i < children.count; i++) {
        json_t *input = json_object();
        describe_node(server, children.items[i], input);
        json_array_append_new(inputs, input);
    }

    // Opening a node may have shown that it is a loop's or a reduction's, which changes its words.
    describe_node(server, node, body);
    json_add(body, "{s:o}", "inputs", inputs);
    return NULL;
}

// As variables

// The name starts with the number that `goto node` takes.
struct tree_item item_of_node(struct server *server, const struct why_node *node)
{
    struct arena *arena = &server->items.arena;
    struct node_words words = word_node(node, arena);
    return (struct tree_item){.kind = ITEM_EXPLANATION,
                              .frame = frame_selected(server->debugger),
                              .name = arena_format(arena, "#%u %s", node->number, words.label),
                              .node = {.number = node->number,
                                       .generation = why_generation(server->debugger),
                                       .remark = words.remark,
                                       .may_open = node->may_open}};
}

static struct error *open_item(struct server *server, const struct tree_item *item, struct why_children *inputs)
{
    const struct why_node *node;
    TRY(find_node(server, item->node.number, item->node.generation, &node));

    begin_search(server);
    struct error *error = why_open(server->debugger, node, inputs);
    end_search(server);
    return error;
}

void list_input_items(struct server *server, const struct tree_item *parent, item_list *children)
{
    struct why_children inputs;
    struct error *error = open_item(server, parent, &inputs);
    if (error) {
        const char *reason = error_to_arena(error, &server->items.arena);
        struct tree_item remark = {.kind = ITEM_TEXT, .frame = parent->frame, .name = "(not known)", .text = reason};
        VEC_PUSH(*children, remark);
        return;
    }

    for (size_t i = 0; i < inputs.count; i++)
        VEC_PUSH(*children, item_of_node(server, inputs.items[i]));
}
