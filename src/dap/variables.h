// Scopes and variables, as the protocol describes them.
#pragma once

#include "dap/items.h"
#include "dap/requests.h"

request_handler on_scopes, on_variables;

// Adds what `evaluate` and its kin answer with: the value's text under `key`, its type, and how to reach its children
// and its memory. `item` is an ITEM_VALUE. `arguments` are the request's, which may ask for a format.
MUST_CHECK struct error *describe_value(struct server *server, const struct tree_item *item, const json_t *arguments,
                                        const char *key, json_t *description);
