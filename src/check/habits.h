// What well-known libraries rely on though the PTX memory model does not promise it. It holds on today's GPUs, and a
// user can do nothing about it, so their kernels are allowed it. docs/checks.md lists the same.
#pragma once

#include "ptx/module.h"

enum habit {
    HABIT_UNFENCED_RELEASE = 1 << 0,       // A strong store releases with no fence before it.
    HABIT_UNFENCED_ACQUIRE = 1 << 1,       // A strong read acquires with no fence after it.
    HABIT_SHUFFLES_ORDER = 1 << 2,         // A vote or a shuffle stands in for __syncwarp.
    HABIT_LANE_SPEAKS_FOR_WARP = 1 << 3,   // One lane arrives or fences for its warp, with no __syncwarp before it.
    HABIT_READER_FENCES_PROXY = 1 << 4,    // The proxy fence comes after the barrier, and not before it.
    HABIT_COPIES_SKIP_PROXY = 1 << 5,      // A product reads what cp.async has brought, with no proxy fence.
    HABIT_NARROW_MBARRIERS = 1 << 6,       // An mbarrier hands writes to another block with the scope of a block.
    HABIT_UNAWAITED_TENSOR_LOADS = 1 << 7, // Using the registers of tcgen05.ld stands in for its wait.
};

// Gives the habits of the libraries that a kernel is built from.
uint32_t habits_of(const struct ptx_function *kernel);
