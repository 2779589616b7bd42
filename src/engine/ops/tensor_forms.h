// The decoder of tensor copies. tensor_copy.h runs them.
#pragma once

#include "engine/lowering/decoder.h"

// For cp.async.bulk.tensor, cp.reduce.async.bulk.tensor and cp.async.bulk.prefetch.tensor. The state spaces and the
// words up to .tensor have been taken.
void decode_tensor_copy(struct decoder *decoder, enum ptx_space to);
