// Counts each warp's products, and compares the counts at a wait.
#include "engine/ops/warpgroup.h"

#include "engine/observer.h"

static struct warp *first_of_warpgroup(const struct warp *warp)
{
    return &warp->block->warps[warp->index - warp->index % WARPGROUP_WARPS];
}

bool lacks_warps(struct warp *warp, const struct op *op)
{
    uint32_t present = warp->runner->launch->warps_per_block - first_of_warpgroup(warp)->index;
    if (present >= WARPGROUP_WARPS)
        return false;

    warp_fail(warp, op, 0, FAULT_ILLEGAL, "wgmma needs all 4 warps of a warpgroup, but the block ends after %u of them",
              present);
    return true;
}

static void signal_warpgroup(struct warp *warp, bool awaits)
{
    if (observer_of(warp))
        observer_of(warp)->in_warpgroup(warp, awaits);
}

uint64_t warpgroup_awaited_products(const struct warp *warp, const struct op *wait)
{
    return warp->products.committed[MIN(wait->pending_groups, REMEMBERED_COMMITS - 1U)];
}

// A warp that awaits any product has all its siblings.
unsigned warpgroup_late_warps(const struct warp *warp, const struct op *wait)
{
    uint64_t awaited = warpgroup_awaited_products(warp, wait);
    unsigned late = 0;
    for (unsigned i = 0; awaited && i < WARPGROUP_WARPS; i++)
        late += first_of_warpgroup(warp)[i].products.issued < awaited;
    return late;
}

static void release_if_over(struct warp *warp)
{
    for (struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (!waits_for_warpgroup(group) || warpgroup_late_warps(warp, group->pc))
            continue;

        group->pc++;
        group->state = GROUP_READY;
        warp->impatience = 0;
    }
}

void warpgroup_note_product(struct warp *warp)
{
    warp->products.issued++;
    signal_warpgroup(warp, false);
    for (unsigned i = 0; i < WARPGROUP_WARPS; i++)
        release_if_over(&first_of_warpgroup(warp)[i]);

    warp->block->cluster->progressed = true;
    warp->block->cluster->spinning = 0;
}

// Lanes that are in different calls commit one after another, and the warp's first lane counts for them all.
const struct op *commit_products(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct warp_products *products = &warp->products;
    if (has_lane(lanes, first_lane(warp->alive))) {
        memmove(products->committed + 1, products->committed, sizeof products->committed - sizeof(uint64_t));
        products->committed[0] = products->issued;
    }

    in_flight_commit(warp, lanes, QUEUE_WARPGROUP);
    return op + 1;
}

const struct op *wait_for_warpgroup(struct warp *warp, const struct op *op, uint32_t lanes)
{
    // As at a barrier, the turn passes on even if no warp is late, so that warps leave in the order that they came.
    warp->passes_turn = true;
    if (!warpgroup_late_warps(warp, op))
        return warp_leave(warp, op + 1);

    warp->running->state = GROUP_AT_BARRIER;
    warp->running->barrier = WARPGROUP_BARRIER;
    return warp_leave(warp, op);
}

const struct op *finish_products(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (warpgroup_awaited_products(warp, op))
        signal_warpgroup(warp, true);
    in_flight_wait(warp, lanes, QUEUE_WARPGROUP, op->pending_groups, false);
    return op + 1;
}
