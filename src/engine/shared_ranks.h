// Which block of a cluster a shared address is in. Its top bits hold the block's rank plus one, or zero for the block
// that uses it (kernel.h). These functions take a generic address too.
#pragma once

#include "engine/cluster.h"
#include "engine/kernel.h"

// The rank of the block whose memory the address names, when `user` uses it.
static inline uint32_t shared_owner_rank(const struct block *user, uint64_t address)
{
    uint32_t rank_plus_one = (uint32_t)address >> SHARED_RANK_SHIFT;
    return rank_plus_one ? rank_plus_one - 1 : user->rank;
}

// The address of the same place in the block that has this rank.
static inline uint64_t shared_address_in_block(uint64_t address, uint32_t rank)
{
    uint64_t window = address >> 32 << 32;
    return window | (rank + 1) << SHARED_RANK_SHIFT | low_bits(address, SHARED_RANK_SHIFT);
}

// The address by which every block of the cluster names what this one names for `user`.
static inline uint64_t shared_address_with_rank(const struct block *user, uint64_t address)
{
    return shared_address_in_block(address, shared_owner_rank(user, address));
}
