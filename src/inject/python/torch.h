// Follows PyTorch's caching allocator, which is C++ and tells Python nothing of single tensors. The agent calls the
// exported functions (agent/torch_tensors.py).
//
// Each of PyTorch's functions is found by its mangled name, which pins the types of its parameters. An exception may
// pass through any hook, so none holds a lock or memory while it calls PyTorch.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "inject/export.h"

// `library` is the handle of libc10_cuda.so. This gives null, or else says what is not as expected. It has then changed
// nothing that matters.
EXPORT const char *warpstep_torch_follow(void *library);

// Gives tensors their shapes. `library` is the handle of libtorch_cuda.so, and the result is as above.
EXPORT const char *warpstep_torch_follow_shapes(void *library);

// Says whether allocations may be going to a private pool, such as a graph's. PyTorch counts the blocks of such a pool,
// so none is held there, and graphs go on using them after they are freed.
EXPORT void warpstep_torch_set_private(bool is_private);

// Gives all held blocks back to the allocator.
EXPORT void warpstep_torch_release_held(void);

// What a GPU's tensors take, without their margins and the held blocks.
struct torch_usage {
    int64_t current, peak;
};

EXPORT struct torch_usage warpstep_torch_usage(int8_t gpu);
EXPORT void warpstep_torch_reset_peak(int8_t gpu);

// Gives the address of the tensor that this thread last allocated, or zero, and forgets it.
uint64_t torch_take_last_tensor(void);
