// The tree that says why a value is what it is, for a view of its own and for the debug console.
//
// The debugger keeps the nodes until the program runs on, and then uses their numbers again. So a client names a node
// by its number and its "generation", and a node of an earlier generation is an error and not another node.
#pragma once

#include "dap/items.h"
#include "dap/requests.h"

struct why_node;

// `warpstep/why` gives the root for an expression, and `warpstep/whyInputs` the children of a node.
request_handler on_why, on_why_inputs;

// Reads and checks "node" and "generation".
MUST_CHECK struct error *requested_node(struct server *server, json_t *arguments, const struct why_node **node);

// Any editor can open the tree as variables, of which each node is an ITEM_EXPLANATION.
struct tree_item item_of_node(struct server *server, const struct why_node *node);
void list_input_items(struct server *server, const struct tree_item *parent, item_list *children);
