// What well-known libraries rely on though the PTX memory model does not promise it. It holds on today's GPUs, and a
// user can do nothing about it, so their kernels are allowed it. docs/races.md lists the same.
#pragma once

#include "ptx/module.h"

enum habit {
    HABIT_UNFENCED_RELEASE = 1 << 0,     // A strong store releases with no fence before it.
    HABIT_UNFENCED_ACQUIRE = 1 << 1,     // A strong read acquires with no fence after it.
    HABIT_UNFENCED_TRIGGER = 1 << 2,     // A dependent launch reads early what came before the trigger, with no fence.
    HABIT_TEAMS_MEET_AS_ONE = 1 << 3,    // Lanes that are at one __syncwarp meet, whatever their masks.
    HABIT_LANE_SPEAKS_FOR_WARP = 1 << 4, // One lane acquires or releases for its warp, with no __syncwarp.
    HABIT_NARROW_MBARRIERS = 1 << 5,     // An mbarrier hands writes to another block with the scope of a block.
    HABIT_RELAXED_CLUSTER_BARRIER = 1 << 6,  // A relaxed arrival at the cluster's barrier releases.
    HABIT_READER_FENCES_PROXY = 1 << 7,      // The proxy fence comes after the barrier, and not before it.
    HABIT_COPIES_SKIP_PROXY = 1 << 8,        // A product reads what cp.async has brought, with no proxy fence.
    HABIT_OVERWRITES_SKIP_PROXY = 1 << 9,    // A bulk copy overwrites what threads wrote, with no proxy fence.
    HABIT_UNAWAITED_TENSOR_LOADS = 1 << 10,  // Using the registers of tcgen05.ld stands in for its wait.
    HABIT_UNAWAITED_TENSOR_STORES = 1 << 11, // A warp reads back what it stored in tensor memory, with no wait.
    HABIT_EXIT_DURING_STORE = 1 << 12,       // A block ends without waiting for its bulk stores.
    HABIT_UPDATES_COPIES_IN_PLACE = 1 << 13, // Threads load copies of one element, and one stores it with no barrier.
    HABIT_LOOSE_SHARED_MEMORY = 1 << 14,     // Races in shared memory, and sums of its unwritten parts, are harmless.
};

// Gives the habits of the libraries that a kernel is built from.
uint32_t habits_of(const struct ptx_function *kernel);
