// Moves the clocks of warps and blocks on, at meetings, fences, releases and acquires.
#include "check/clocks.h"

void warp_clocks_start(struct warp_clocks *warp, struct viewpoint viewpoint)
{
    *warp = (struct warp_clocks){.viewpoint = viewpoint, .clock = 1, .known = warp->known};
    warp->known.count = 0;
}

void block_clocks_start(struct block_clocks *block)
{
    *block = (struct block_clocks){.known = block->known};
    block->known.count = 0;
}

void clocks_meet_all(struct warp_clocks *warp)
{
    warp->viewpoint.met_by_all = clocks_tick(warp);
}

void clocks_meet_some(struct warp_clocks *warp, uint32_t lanes)
{
    uint32_t clock = clocks_tick(warp);
    EACH_LANE(lane, lanes)
        warp->met[lane] = clock;
}

void clocks_fence(struct warp_clocks *warp, struct block_clocks *block, enum fence_scope scope)
{
    uint32_t clock = clocks_tick(warp);

    for (unsigned covered = FENCE_BLOCK; covered <= scope; covered++) {
        warp->fenced[covered] = clock;
        block->fenced_after[covered] = block->barriers_passed + 1;
    }
}

bool clocks_block_has_fenced(const struct block_clocks *block, enum fence_scope scope)
{
    return block->fenced_after[scope] && block->fenced_after[scope] >= block->barriers_passed;
}

void clocks_release(const struct warp_clocks *warp, const struct block_clocks *block, uint32_t clock,
                    happens_before_set *flag)
{
    happens_before_add(flag, (struct warp_span){.first = warp->viewpoint.warp, .count = 1, .clock = clock});
    happens_before_add_all(flag, &warp->known);
    happens_before_add_all(flag, &block->known);
}

void clocks_release_block(const struct warp_clocks *warp, happens_before_set *flag)
{
    const struct viewpoint *own = &warp->viewpoint;
    happens_before_add(
        flag, (struct warp_span){.first = own->first_of_block, .count = own->block_warps, .clock = own->floor});
}

void clocks_acquire(struct warp_clocks *warp, const happens_before_set *flag)
{
    happens_before_add_all(&warp->known, flag);

    // The clock must pass whatever is learnt, or joined spans would cover accesses that this warp has yet to make.
    VEC_EACH(span, *flag)
        warp->clock = MAX(warp->clock, span->clock);
}
