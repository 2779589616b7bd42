// Copies and reductions between a tensor in global memory and a box of it in shared memory.
#pragma once

#include "engine/lowering/decoder.h"

// For cp.async.bulk.tensor, cp.reduce.async.bulk.tensor and cp.async.bulk.prefetch.tensor. The state spaces and the
// words up to .tensor have been taken.
void decode_tensor_copy(struct decoder *decoder, enum ptx_space to);
