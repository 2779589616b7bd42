// The scope that lists what a frame's line is about to load and store.
#pragma once

#include "dap/items.h"

struct server;

void list_access_items(struct server *server, const struct tree_item *scope, item_list *children);
