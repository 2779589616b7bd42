// Calls, returns and exits. A call makes a frame for the lanes that run it, with its own rows and its own part of each
// thread's local memory.
#pragma once

#include "engine/lowering/decoder.h"

// One lane's argument or result of the call that `op` makes, for the functions that the engine provides itself.
void call_read_argument(const struct warp *warp, const struct op *op, unsigned index, unsigned lane, void *bytes,
                        size_t size);
void call_write_result(struct warp *warp, const struct op *op, unsigned lane, uint64_t value);

// For the control family.
void decode_call(struct decoder *decoder, int unused);
void decode_return(struct decoder *decoder, int unused);
void decode_exit(struct decoder *decoder, int unused);
