// Reads a tile's elements from the registers of all the threads of a block. Any of the engine's threads may do so for a
// block that it is running.
#pragma once

#include "eval/tree.h"

// Both take a NODE_TILE and any warp of the block, and count positions from the start of the whole tile. They give
// false if no thread holds one of the elements.

// The element's stored form (see scalar.h).
bool gather_element(node_t tile, const struct warp *warp, uint64_t position, uint64_t *stored);

// `count` elements, as they would lie in memory.
bool gather_elements(node_t tile, const struct warp *warp, uint64_t first, uint64_t count, uint8_t *bytes);

// The thread, and the register of its kernel's frame, that gather_element would read.
bool find_element_holder(node_t tile, const struct warp *warp, uint64_t position, struct thread *thread, uint32_t *reg);
