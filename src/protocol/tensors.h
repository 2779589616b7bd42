// What warpstep is told of the tensors and arrays that PyTorch, CuPy and Numba make. All of them are called *tensors*.
//
// A tensor lies at the start of a *block*, which its library's allocator has cut from a larger allocation. The rest of
// the block may not be used. Nothing is said of memory outside the blocks, so what warpstep has not followed can give
// no finding.
#pragma once

#include <assert.h>
#include <stdint.h>

// Each kind names the members that it uses.
enum tensor_event_kind {
    // A tensor of `size` bytes was made at `address`, in a block of `block_size`. It replaces the blocks that it
    // overlaps.
    TENSOR_MADE,
    // The tensor at `address` has `shape`.
    TENSOR_SHAPED,
    // The tensor at `address` was freed. Its block stays known, so that a use after free can be named.
    TENSOR_FREED,
    // The blocks that overlap the `block_size` bytes at `address` are no longer followed.
    TENSORS_FORGOTTEN,
};

enum { MOST_TENSOR_DIMENSIONS = 8, TENSOR_TYPE_SIZE = 24 };

struct tensor_shape {
    char type[TENSOR_TYPE_SIZE]; // As in "float32". It is empty if the shape is not known.
    uint32_t is_array;           // Its library calls it an array.
    uint32_t rank;               // It may be more than `extents` has room for.
    int64_t extents[MOST_TENSOR_DIMENSIONS];
};

// The payload of ANNOTATE_TENSOR.
struct tensor_event {
    uint64_t kind; // An enum tensor_event_kind.
    uint64_t address, size, block_size;
    uint64_t
        python_stack; // Where it was made or freed. The allocator's own frames would be slow to walk, and say little.
    struct tensor_shape shape;
};
static_assert(sizeof(struct tensor_event) == 136, "raise PROTOCOL_VERSION");
