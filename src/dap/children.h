// The children of an item. The protocol has two sorts: named ones, which are listed all at once, and elements, which
// the client asks for by the page. No item has both. Each list is appended to, and its items last as long as any do.
#pragma once

#include "dap/items.h"

struct server;

void list_named_children(struct server *server, const struct tree_item *parent, item_list *children);

// Gives an ITEM_ELEMENTS for all of an item's elements. Its count is zero if there are none.
struct tree_item all_elements(struct server *server, const struct tree_item *parent);

// Lists each element of an ITEM_ELEMENTS.
void list_elements(struct server *server, const struct tree_item *elements, item_list *children);

// Finds a child of either sort by the name that the client was given. It must be an ITEM_VALUE.
MUST_CHECK struct error *find_child_value(struct server *server, const struct tree_item *parent, const char *name,
                                          struct tree_item *child);
