// mbarrier objects: barriers in shared memory that count both arrivals and the bytes of asynchronous copies.
#pragma once

#include "engine/lowering/decoder.h"

// Tells the barrier at `address` that a copy has delivered `size` bytes. Gives false if the warp has stopped.
bool mbarrier_complete_bytes(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, size_t size);

void decode_mbarrier(struct decoder *decoder, int unused);
// For cp.async.mbarrier.arrive.noinc: an arrival that follows the thread's copies so far.
void emit_arrival_after_copies(struct decoder *decoder, const struct ptx_operand *address, enum ptx_space space);
