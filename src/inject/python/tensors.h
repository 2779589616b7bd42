// Follows the tensors that a library's allocator hands out (protocol/tensors.h). PyTorch's hooks call these functions
// directly, and the agent calls them for CuPy and Numba. Any thread may call them.
//
// An allocator's hook asks for a margin more than its tensor needs, so that an overrun lands in no neighbour. It must
// tell of every block that is handed out, followed or not, since the block may lie where a freed tensor was. Only
// after FOLLOW_QUIETLY may it say nothing, because warpstep then knows of no tensors.
#pragma once

#include <stdbool.h>

#include "cuda/streams.h"
#include "inject/export.h"
#include "protocol/tensors.h"

enum following {
    // Nothing is checked, or the stream is being captured. A graph uses its memory long after the tensors have gone.
    FOLLOW_NOT,
    // No launch can stop at present, so tensors are only noted, which costs little.
    FOLLOW_QUIETLY,
    // Tensors have margins and a quarantine, and warpstep hears of each at once.
    FOLLOW_CLOSELY,
};

// How to follow a tensor that is allocated now, for work in this stream.
EXPORT enum following warpstep_tensors_following(CUstream stream);

// The margin is a multiple of 512 bytes, to which both PyTorch and CuPy round their blocks.
EXPORT size_t warpstep_tensor_margin(size_t size);

// Gives a number for the tensor, which is never zero.
EXPORT uint64_t warpstep_tensor_add(uint64_t address, size_t size, size_t block_size, CUstream stream);

EXPORT void warpstep_tensor_shape(uint64_t address, const char *type, const int64_t *extents, uint32_t rank,
                                  bool is_array);

// This does nothing if another tensor has taken the place. Unless `stays_known`, later uses are not reported.
EXPORT void warpstep_tensor_free(uint64_t address, uint64_t number, bool stays_known);

// A block that is not followed has been handed out.
EXPORT void warpstep_tensors_forget(uint64_t address, size_t block_size);

// Tells warpstep of the tensors that were followed quietly. The tap calls it before it holds a launch.
void tensors_catch_up(void);

// The shim and the tap each define the rest.

enum following tensors_wanted(void);
bool tensors_are_captured_in(CUstream stream);

void tensors_send(const struct tensor_event *event);

// Makes the bytes count as unwritten, if warpstep cannot do that by itself when it hears of the tensor.
void tensors_mark_unwritten(uint64_t address, size_t size, CUstream stream);
