// Marks the words of shared memory that copies are pending for, until their threads wait.
#include "check/copies.h"

#include "check/state.h"

enum { WORD_BYTES = 4 };

static size_t sites_bytes(const struct launch *launch)
{
    return (size_t)launch->blocks_per_cluster * shared_stride(launch) / WORD_BYTES * sizeof(site_id);
}

// Where a lane's bytes go, in the array of the cluster's shared memory.
static uint32_t start_of(const struct warp *warp, const struct async_operation *copy, unsigned lane)
{
    return warp->block->rank * shared_stride(warp->block->cluster->launch) + copy->lane_offsets[lane];
}

static void mark_words(struct warp *warp, const struct async_operation *copy, uint32_t lanes, site_id mark)
{
    site_id *sites = cluster_checks_of(warp)->copies.sites;
    EACH_LANE(lane, lanes)
        for (uint32_t at = 0; at < copy->lane_bytes; at += WORD_BYTES)
            sites[(start_of(warp, copy, lane) + at) / WORD_BYTES] = mark;
}

void copies_issue(struct warp *warp, const struct async_operation *operation)
{
    struct cluster_copies *state = &cluster_checks_of(warp)->copies;
    if (operation->kind != ASYNC_COPY || !looks_for(warp, FINDING_RACE))
        return;
    if (!state->sites)
        state->sites = allocate(sites_bytes(warp->runner->launch));

    mark_words(warp, operation, operation->lanes, site_at(warp, warp->frame, operation->op) + 1);
    state->pending_count += (uint32_t)__builtin_popcount(operation->lanes);
}

void copies_complete(struct warp *warp, const struct async_operation *operation, uint32_t lanes, enum async_end end)
{
    struct cluster_copies *state = &cluster_checks_of(warp)->copies;
    if (operation->kind != ASYNC_COPY || !state->sites)
        return;

    mark_words(warp, operation, lanes, 0);
    state->pending_count -= (uint32_t)__builtin_popcount(lanes);

    if (end == ASYNC_AWAITED)
        EACH_LANE(lane, lanes)
            races_redate_write(warp, lane, start_of(warp, operation, lane), operation->lane_bytes);
}

// Gives the first mark among some bytes, or zero.
static site_id find_mark(const struct cluster_copies *state, uint32_t start, uint32_t size)
{
    for (uint32_t at = 0; at < size; at += WORD_BYTES) {
        site_id mark = state->sites[(start + at) / WORD_BYTES];
        if (mark)
            return mark;
    }
    return 0;
}

bool copies_check_read(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct cluster_copies *state = &cluster_checks_of(warp)->copies;
    uint32_t start = shared_start(warp, access);

    uint32_t early = 0;
    EACH_LANE(lane, access->lanes)
        if (find_mark(state, start + access_offset(access, lane), access->size))
            early |= lane_bit(lane);
    if (!early)
        return false;

    uint32_t offset = access_offset(access, first_lane(early));
    struct suspicion suspicion = {
        .symptom = SYMPTOM_EARLY_READ,
        .site = site_at(warp, warp->frame, op),
        .other = {.site = find_mark(state, start + offset, access->size) - 1, .access = ACCESS_WRITE},
        .address = access->start + offset,
        .size = access->size,
    };
    suspect(warp, early, suspicion);
    return true;
}

void copies_unshare(struct cluster *cluster)
{
    struct cluster_copies *state = &cluster->checks->copies;
    if (!state->sites)
        return;

    size_t size = sites_bytes(cluster->launch);
    state->sites = memcpy(allocate(size), state->sites, size);
}

void copies_release(struct cluster *cluster)
{
    struct cluster_copies *state = &cluster->checks->copies;
    free(state->sites);
    *state = (struct cluster_copies){0};
}
