// Jumps. Lanes that disagree at one are split into two groups, and block_order.h explains how they meet again.
#pragma once

#include "engine/lowering/decoder.h"

// A jump starts as a forward one. Layout gives it another handler if it turns out to go backwards, or to be short.
handler_fn run_jump, run_jump_back, run_conditional_jump_back, run_short_branch;

// Keeps in the running group the lanes that agree with the first about a source, and gives them. The rest try the op
// again later.
uint32_t keep_agreeing_lanes(struct warp *warp, const struct op *op, uint32_t lanes, slot_t source);

// For the control family.
void decode_branch(struct decoder *decoder, int unused);
void decode_jump_table(struct decoder *decoder, int unused);
