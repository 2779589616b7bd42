// The order of basic blocks that makes diverged lanes meet again.
//
// A warp has no reconvergence stack. It runs whichever of its lanes are furthest behind in the code, and lanes that
// reach the same op merge. That reunites them at the earliest point only if the code is laid out so that
//   - a block comes after every block that leads to it, back edges aside, so that lanes wait at a join for the rest;
//   - a loop's exits come after its whole body, so that lanes which leave early wait for those that still loop.
// The PTX text promises neither: compilers move rare paths to the end of a function.
#pragma once

#include "engine/lowering/lowering.h"

// Gives the indexes of all the blocks, in that order. Those that cannot be reached come last.
uint32_t *order_blocks(struct lowering *lowering);
