// The scopes that show the barriers and the operations in flight of the block in focus, with a line of text for each.
#pragma once

#include "dap/items.h"

struct server;

void list_barrier_items(struct server *server, const struct tree_item *scope, item_list *children);
void list_async_items(struct server *server, const struct tree_item *scope, item_list *children);
