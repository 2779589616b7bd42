// Copies and reductions between a tensor in global memory and a box of it in shared memory.
#pragma once

#include "engine/op.h"
#include "engine/ops/tensor_box.h"

// Every form has all these args, with zeros for those that it lacks.
enum {
    TENSOR_ARG_MAP,
    TENSOR_ARG_COORDINATES,
    TENSOR_ARG_SHARED = TENSOR_ARG_COORDINATES + TENSOR_MOST_DIMENSIONS,
    TENSOR_ARG_MBARRIER,
    TENSOR_ARG_OFFSETS,
    TENSOR_ARG_BLOCK_MASK = TENSOR_ARG_OFFSETS + TENSOR_MOST_IMAGE_DIMENSIONS,
};

// What an instruction's modifiers say.
struct tensor_copy {
    enum tensor_mode mode;
    unsigned rank;
    bool stores, multicasts;
    bool signals_pair; // It has .cta_group::2.
};

// A store's `operation` is as in bulk.h.
handler_fn load_tensor_box, store_tensor_box, prefetch_tensor_box;
