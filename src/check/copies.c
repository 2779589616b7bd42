// Asynchronous copies into shared memory. The engine makes one at once, but its bytes may be read only after the
// thread that issued it has waited, and for the race check it is written then.
#include "check/watch.h"

enum { GRANULE = 4 };

static uint32_t block_extent(const struct launch *launch)
{
    return (launch->shared_extent + 15) & ~15U;
}

static size_t granule_count(const struct launch *launch)
{
    return (size_t)launch->blocks_per_cluster * block_extent(launch) / GRANULE;
}

static void mark(struct cluster_checks *watch, const struct flight *flight, unsigned lane, site_id site)
{
    for (uint32_t at = 0; at < flight->size; at += GRANULE)
        watch->in_flight[(flight->starts[lane] + at) / GRANULE] = site;
}

void copies_issue(struct warp *warp, const struct op *op, uint32_t lanes, uint8_t *const *places, uint32_t size)
{
    const struct launch *launch = warp->runner->launch;
    struct cluster_checks *watch = warp->block->cluster->checks;
    struct flight flight = {.size = size};
    if (!looks_for(warp, FINDING_RACE) || warp->checks->flights.count == MOST_FLIGHTS)
        return;
    if (!watch->in_flight)
        watch->in_flight = NEW_ARRAY(site_id, granule_count(launch));
    site_id site = site_at(warp, warp->frame, op) + 1;
    EACH_LANE(lane, lanes) {
        uintptr_t offset = (uintptr_t)places[lane] - (uintptr_t)warp->block->shared;
        if (offset >= launch->shared_extent) // It was bad, and has been forgiven.
            continue;
        flight.lanes |= 1U << lane;
        flight.starts[lane] = warp->block->rank * block_extent(launch) + (uint32_t)offset;
        flight.groups[lane] = warp->checks->commits[lane];
        mark(watch, &flight, lane, site);
    }
    VEC_PUSH(warp->checks->flights, flight);
    watch->flight_count++;
}

// Gives the lane's own stamps the present clock.
static void restamp(struct warp *warp, const struct flight *flight, unsigned lane)
{
    struct cluster_checks *watch = warp->block->cluster->checks;
    uint32_t start = flight->starts[lane];
    struct stamp_page *page = stamps_page(&watch->stamps, start, (unsigned)__builtin_ctz(flight->size));
    for (uint32_t at = 0; page->slots[WRITE_SLOT] && at < flight->size; at += 1U << page->shift) {
        uint64_t *stamp = &page->slots[WRITE_SLOT][(start + at) % STAMP_PAGE >> page->shift];
        if (*stamp && stamp_warp(*stamp) == warp->checks->viewpoint.warp && stamp_lane(*stamp) == lane)
            *stamp += ((uint64_t)warp->checks->clock - stamp_clock(*stamp)) << STAMP_CLOCK_SHIFT;
    }
    warp->checks->has_stamped = true;
    watch->written_objects = UINT64_MAX;
}

void copies_advance(struct warp *warp, uint32_t lanes, enum copy_step step, uint32_t groups_left)
{
    struct warp_checks *own = warp->checks;
    struct cluster_checks *watch = warp->block->cluster->checks;
    if (step == COPIES_COMMITTED) {
        EACH_LANE(lane, lanes)
            own->commits[lane]++;
        return;
    }
    size_t kept = 0;
    VEC_EACH(flight, own->flights) {
        EACH_LANE(lane, lanes & flight->lanes) {
            if (step == COPY_GROUPS_AWAITED && own->commits[lane] - flight->groups[lane] <= groups_left)
                continue;
            flight->lanes &= ~(1U << lane);
            mark(watch, flight, lane, 0);
            if (step != COPIES_HANDED_TO_MBARRIER)
                restamp(warp, flight, lane);
        }
        if (flight->lanes)
            own->flights.items[kept++] = *flight;
    }
    watch->flight_count -= (uint32_t)(own->flights.count - kept);
    own->flights.count = kept;
}

bool copies_read(struct warp *warp, const struct op *op, const struct access *access)
{
    const site_id *in_flight = warp->block->cluster->checks->in_flight;
    uint32_t start = shared_start(warp, access, &(uint32_t){0}), early = 0;
    struct suspicion suspicion = {SYMPTOM_EARLY_READ, .size = access->size, .other.access = ACCESS_WRITE};
    EACH_LANE(lane, access->lanes) {
        uint32_t offset = access_offset(access, lane);
        for (uint32_t at = 0; at < access->size; at += GRANULE) {
            site_id site = in_flight[(start + offset + at) / GRANULE];
            if (site && !early) {
                suspicion.address = access->start + offset;
                suspicion.other.site = site - 1;
            }
            early |= (uint32_t)(site != 0) << lane;
        }
    }
    if (early) {
        suspicion.site = site_at(warp, warp->frame, op);
        suspect(warp, early, suspicion);
    }
    return early;
}

void copies_release(struct cluster *cluster)
{
    for (uint32_t i = 0; cluster->checks->in_flight && i < cluster->launch->warps_per_cluster; i++)
        VEC_FREE(cluster->checks->warps[i].flights);
    free(cluster->checks->in_flight);
    cluster->checks->in_flight = NULL;
    cluster->checks->flight_count = 0;
}

// The copy has the original's pointers.
void copies_clone(struct cluster *to, const struct cluster *from)
{
    size_t size = granule_count(to->launch) * sizeof(site_id);
    if (!from->checks->in_flight)
        return;
    to->checks->in_flight = memcpy(allocate(size), from->checks->in_flight, size);
    for (uint32_t i = 0; i < to->launch->warps_per_cluster; i++) {
        to->checks->warps[i].flights = (flight_list){0};
        VEC_EACH(flight, from->checks->warps[i].flights)
            VEC_PUSH(to->checks->warps[i].flights, *flight);
    }
}
