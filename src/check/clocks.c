// Moves the clocks and the knowledge of warps and blocks on, at meetings, fences, releases and acquires.
#include "check/clocks.h"

void knowledge_clear(struct knowledge *knowledge)
{
    if (!knowledge->is_used)
        return;

    for (size_t i = 0; i < COUNT_OF(knowledge->sets); i++)
        knowledge->sets[i].count = 0;
    knowledge->is_used = false;
}

void knowledge_unshare(struct knowledge *knowledge)
{
    for (size_t i = 0; i < COUNT_OF(knowledge->sets); i++)
        VEC_UNSHARE(knowledge->sets[i]);
}

void knowledge_release(struct knowledge *knowledge)
{
    for (size_t i = 0; i < COUNT_OF(knowledge->sets); i++)
        VEC_FREE(knowledge->sets[i]);
}

static void knowledge_pass(struct knowledge *to, const struct knowledge *from, struct span_passage passage)
{
    if (!from->is_used)
        return;

    for (size_t i = 0; i < COUNT_OF(to->sets); i++)
        happens_before_pass(&to->sets[i], &from->sets[i], passage);
    to->is_used = true;
}

void clocks_start(struct warp_clocks *warp, struct viewpoint viewpoint, struct knowledge *block)
{
    warp->viewpoint = viewpoint;
    warp->clock = 1;
    warp->clock_is_used = false;
    warp->converged = 0;
    warp->last_acquired = 0;
    warp->block = block;
    knowledge_clear(&warp->own);
}

// The lanes for which some lanes' release or acquire counts.
static uint32_t spoken_for(const struct warp_clocks *warp, uint32_t lanes)
{
    return warp->acts_as_one ? EVERY_LANE : lanes;
}

// Asking

static uint32_t lanes_after_by_viewpoint(const struct warp_clocks *warp, struct moment moment, enum order_strength need)
{
    const struct viewpoint *own = &warp->viewpoint;
    if (warp_is_among(moment.warp, own->first_of_block, own->block_warps) && moment.clock < own->floor)
        return EVERY_LANE;
    if (moment.warp != own->warp)
        return 0;

    bool has_converged_since = need == ORDERS_PROGRESS && moment.clock < warp->converged;
    return moment.clock < own->met_by_all || has_converged_since ? EVERY_LANE : moment.lanes;
}

uint32_t clocks_lanes_after(const struct warp_clocks *warp, struct moment moment, enum order_strength need)
{
    // A clock that has stuck tells nothing, and a race must not be invented.
    if (moment.clock == LAST_CLOCK)
        return EVERY_LANE;

    uint32_t lanes = need & ORDERS_FOR_ASYNC ? 0 : lanes_after_by_viewpoint(warp, moment, need);
    if (lanes != EVERY_LANE)
        lanes |= happens_before_holders(&warp->block->known, moment, need);
    if (lanes == EVERY_LANE)
        return lanes;

    uint32_t holders = happens_before_holders(&warp->own.known, moment, need);
    return holders && need == ORDERS_PROGRESS ? EVERY_LANE : lanes | holders;
}

// Releasing

static struct warp_span own_span(const struct warp_clocks *warp, uint32_t lanes, uint32_t clock,
                                 struct span_passage passage)
{
    uint32_t ordering = ORDERS_MEMORY & passage.keeps;
    if (ordering & ORDERS_WRITES)
        ordering |= passage.gains;
    return (struct warp_span){warp->viewpoint.warp, 1, lanes, clock, ordering, passage.to};
}

// Adds what the giving lanes have done, and what the others of their warp did before they last met.
static void add_own_past(struct warp_clocks *warp, struct span_passage passage, bool is_fence, happens_before_set *set)
{
    // The clock moves on even if nothing has used it, so that warps which run the same code make one span.
    warp->clock_is_used = true;
    uint32_t now = clocks_tick(warp);

    struct warp_span span = own_span(warp, passage.from, now, passage);
    if (is_fence && !warp->acts_as_one)
        span.holders = EACH_ITS_OWN;
    happens_before_add(set, span);
    if (span.lanes == EVERY_LANE && span.holders == EVERY_LANE)
        return;

    happens_before_add(set, own_span(warp, EVERY_LANE, MIN(warp->viewpoint.met_by_all, now), passage));
    passage.keeps &= ORDERS_PROGRESS;
    happens_before_add(set, own_span(warp, EVERY_LANE, warp->converged, passage));
}

static void add_past_of_block(const struct warp_clocks *warp, struct span_passage passage, happens_before_set *set)
{
    struct warp_span span = own_span(warp, EVERY_LANE, warp->viewpoint.floor, passage);
    span.first = warp->viewpoint.first_of_block;
    span.count = warp->viewpoint.block_warps;
    happens_before_add(set, span);
}

static void add_all_past(struct warp_clocks *warp, struct span_passage passage, bool is_fence, happens_before_set *set)
{
    add_past_of_block(warp, passage, set);
    add_own_past(warp, passage, is_fence, set);
    happens_before_pass(set, &warp->own.known, passage);
    happens_before_pass(set, &warp->block->known, passage);
}

void clocks_release(struct warp_clocks *warp, uint32_t lanes, enum order_strength ordering, happens_before_set *set)
{
    add_all_past(warp, (struct span_passage){spoken_for(warp, lanes), EVERY_LANE, ordering}, false, set);
}

void clocks_release_fenced(const struct warp_clocks *warp, uint32_t lanes, enum memory_scope scope,
                           happens_before_set *set)
{
    struct span_passage passage = {lanes, EVERY_LANE, ORDERS_ALL};
    for (unsigned wider = scope; wider < SCOPE_COUNT; wider++) {
        happens_before_pass(set, &warp->own.fenced[wider], passage);
        happens_before_pass(set, &warp->block->fenced[wider], passage);
    }
}

bool clocks_have_fenced(const struct warp_clocks *warp, enum memory_scope scope)
{
    for (unsigned wider = scope; wider < SCOPE_COUNT; wider++)
        if (warp->own.fenced[wider].count || warp->block->fenced[wider].count)
            return true;
    return false;
}

// Acquiring

// The clock must pass whatever is learnt, or joined spans would cover accesses that this warp has yet to make.
static void catch_up(struct warp_clocks *warp, const happens_before_set *set)
{
    VEC_EACH(span, *set)
        warp->clock = MAX(warp->clock, span->clock);
}

static void learn(struct warp_clocks *warp, happens_before_set *own, const happens_before_set *set,
                  struct span_passage passage)
{
    if (!set->count)
        return;

    happens_before_pass(own, set, passage);
    warp->own.is_used = true;
    catch_up(warp, set);
}

void clocks_acquire(struct warp_clocks *warp, uint32_t lanes, enum order_strength ordering,
                    const happens_before_set *set)
{
    struct span_passage passage = {EVERY_LANE, spoken_for(warp, lanes), ordering, ORDERS_BY_HAND_OVER};
    learn(warp, &warp->own.known, set, passage);
}

void clocks_observe(struct warp_clocks *warp, uint32_t lanes, enum memory_scope scope, const happens_before_set *set)
{
    struct span_passage passage = {EVERY_LANE, spoken_for(warp, lanes), ORDERS_ALL, ORDERS_BY_HAND_OVER};
    learn(warp, &warp->own.observed[scope], set, passage);
}

// Fences

void clocks_fence_acquire(struct warp_clocks *warp, uint32_t lanes, enum memory_scope scope)
{
    struct span_passage passage = {lanes, spoken_for(warp, lanes), ORDERS_ALL};
    for (unsigned narrower = SCOPE_BLOCK; narrower <= scope; narrower++) {
        learn(warp, &warp->own.known, &warp->own.observed[narrower], passage);
        learn(warp, &warp->own.known, &warp->block->observed[narrower], passage);
    }
    warp->last_acquired = clocks_tick(warp);
}

void clocks_fence_release(struct warp_clocks *warp, uint32_t lanes, enum memory_scope scope)
{
    lanes = spoken_for(warp, lanes);
    add_all_past(warp, (struct span_passage){lanes, lanes, ORDERS_ALL}, true, &warp->own.fenced[scope]);
    warp->own.is_used = true;
}

// Adds the spans of a set that a proxy fence covers, with what they are now good for.
static void add_proxied(happens_before_set *proxied, const happens_before_set *set, struct span_passage passage,
                        bool passes_barriers)
{
    VEC_EACH(known, *set) {
        if (!(known->holders & passage.from) || !(known->ordering & ORDERS_WRITES))
            continue;

        bool covers_shared = passes_barriers || known->ordering & ORDERS_BY_HAND_OVER;
        struct warp_span span = *known;
        span.ordering |= covers_shared ? passage.gains : passage.gains & ORDERS_GLOBAL_FOR_ASYNC;
        span.holders = passage.to;
        happens_before_add(proxied, span);
    }
}

void clocks_fence_proxy(struct warp_clocks *warp, uint32_t lanes, enum order_strength spaces, bool passes_barriers)
{
    lanes = spoken_for(warp, lanes);
    struct span_passage passage = {lanes, lanes, ORDERS_ALL, spaces};
    happens_before_set proxied = {0};
    add_proxied(&proxied, &warp->own.known, passage, passes_barriers);
    add_proxied(&proxied, &warp->block->known, passage, passes_barriers);

    if (!passes_barriers)
        passage.gains &= ORDERS_GLOBAL_FOR_ASYNC;
    if (passage.gains)
        add_past_of_block(warp, passage, &proxied);

    learn(warp, &warp->own.known, &proxied, (struct span_passage){lanes, lanes, ORDERS_ALL});
    VEC_FREE(proxied);

    add_own_past(warp, (struct span_passage){lanes, lanes, ORDERS_ALL, spaces}, true, &warp->own.known);
    warp->own.is_used = true;
}

// Meetings and barriers

void clocks_meet(struct warp_clocks *warp, uint32_t lanes, bool are_all)
{
    uint32_t now = clocks_tick(warp);
    if (are_all) {
        // In lockstep `met_by_all` is beyond every clock, and must stay there.
        warp->viewpoint.met_by_all = MAX(warp->viewpoint.met_by_all, now);
    } else {
        // As after a meeting of all the lanes, one of them may make the proxy fence for the others.
        struct span_passage among_them = {lanes, lanes, ORDERS_ALL, ORDERS_BY_HAND_OVER};
        happens_before_add(&warp->own.known, own_span(warp, lanes, now, among_them));
        warp->own.is_used = true;
    }

    for (size_t i = 0; warp->own.is_used && i < COUNT_OF(warp->own.sets); i++)
        happens_before_share(&warp->own.sets[i], are_all ? EVERY_LANE : lanes);
}

void clocks_give(struct warp_clocks *warp, uint32_t lanes, enum order_strength ordering, struct knowledge *pool)
{
    struct span_passage passage = {spoken_for(warp, lanes), EVERY_LANE, ordering};
    add_all_past(warp, passage, false, &pool->known);
    pool->is_used = true;

    if (ordering & ORDERS_WRITES)
        knowledge_pass(pool, &warp->own, passage);
}

void clocks_take(struct warp_clocks *warp, uint32_t lanes, const struct knowledge *pool)
{
    knowledge_pass(&warp->own, pool, (struct span_passage){EVERY_LANE, spoken_for(warp, lanes), ORDERS_ALL});
    catch_up(warp, &pool->known);
}

void clocks_pool_in_block(struct warp_clocks *warp)
{
    knowledge_pass(warp->block, &warp->own, UNCHANGED_PASSAGE);
    knowledge_clear(&warp->own);
}
