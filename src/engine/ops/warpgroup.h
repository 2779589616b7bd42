// How the four warps of a warpgroup keep step while their products are in flight.
//
// Each warp computes its own rows of a product when it issues it. On a GPU the product is one operation, and a thread
// that has waited for it may hand its matrices back for the whole warpgroup. So a wait lasts until every warp of the
// warpgroup has issued the products that it covers, and what they did up to then happens before the wait's end.
#pragma once

#include "engine/warp_state.h"

enum { WARPGROUP_WARPS = 4 };

// Unless the block has all four warps of this one's warpgroup, stops it and gives true.
bool lacks_warps(struct warp *warp, const struct op *op);

// Counts a product that the warp has just issued, and releases the warps that were waiting for it.
void warpgroup_note_product(struct warp *warp);

static inline bool waits_for_warpgroup(const struct group *group)
{
    return group->state == GROUP_AT_BARRIER && group->barrier == WARPGROUP_BARRIER;
}

// How many of the warp's products a wait covers.
uint64_t warpgroup_awaited_products(const struct warp *warp, const struct op *wait);

// How many warps have yet to issue the products that a wait of this warp covers.
unsigned warpgroup_late_warps(const struct warp *warp, const struct op *wait);

// wgmma.commit_group, and the two ops of wgmma.wait_group. The first waits for the other warps.
handler_fn commit_products, wait_for_warpgroup, finish_products;
