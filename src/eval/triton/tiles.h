// The nodes of a marked kernel's values, and how a tile is shown and taken apart.
#pragma once

#include "eval/tree.h"
#include "symbols/triton/description.h"

// For a variable that is in registers. It is a NODE_TILE if it has a shape, and otherwise the thread's own register.
node_t triton_variable_node(const struct node_builder *builder, const struct triton_variable *variable);

// Whether it is a tile or some rows of one, with or without a value. A copy in the history of values counts too.
bool is_tile(node_t node);

// tile[index], which is an element or has one dimension less. A negative constant counts from the end.
MUST_CHECK struct error *build_tile_index(const struct node_builder *builder, node_t tile, node_t index,
                                          node_t *result);

// As expression_read_part, for a NODE_TILE.
bool tile_read_part(node_t tile, struct subject subject, uint64_t offset, void *bytes, size_t size);
