// Marks the words of shared memory that copies are pending for, until their threads wait.
#include "check/copies.h"

#include "check/state.h"

enum {
    WORD_BYTES = 4,
    MOST_PENDING_COPIES = 1024, // A warp's further ones are not followed.
};

static size_t sites_bytes(const struct launch *launch)
{
    return (size_t)launch->blocks_per_cluster * shared_stride(launch) / WORD_BYTES * sizeof(site_id);
}

static void mark_words(struct cluster_copies *state, const struct pending_copy *copy, unsigned lane, site_id mark)
{
    for (uint32_t at = 0; at < copy->size; at += WORD_BYTES)
        state->sites[(copy->starts[lane] + at) / WORD_BYTES] = mark;
}

void copies_issue(struct warp *warp, const struct op *op, uint32_t lanes, uint8_t *const *places, uint32_t size)
{
    const struct launch *launch = warp->runner->launch;
    struct cluster_copies *state = &cluster_checks_of(warp)->copies;
    struct warp_copies *own = &warp->checks->copies;
    if (!looks_for(warp, FINDING_RACE) || own->pending.count == MOST_PENDING_COPIES)
        return;
    if (!state->sites)
        state->sites = allocate(sites_bytes(launch));

    struct pending_copy copy = {.size = size};
    site_id site = site_at(warp, warp->frame, op);
    EACH_LANE(lane, lanes) {
        // A place outside shared memory is that of a bad access, which has been skipped.
        uintptr_t offset = (uintptr_t)places[lane] - (uintptr_t)warp->block->shared;
        if (offset >= launch->shared_extent)
            continue;

        copy.lanes |= lane_bit(lane);
        copy.starts[lane] = warp->block->rank * shared_stride(launch) + (uint32_t)offset;
        copy.groups[lane] = own->committed_groups[lane];
        mark_words(state, &copy, lane, site + 1);
    }

    VEC_PUSH(own->pending, copy);
    state->pending_count++;
}

// Takes the lanes that this wait covers out of a copy.
static void finish_lanes(struct warp *warp, struct pending_copy *copy, uint32_t lanes, enum copy_step step,
                         uint32_t groups_left)
{
    EACH_LANE(lane, lanes & copy->lanes) {
        uint32_t groups_since = warp->checks->copies.committed_groups[lane] - copy->groups[lane];
        if (step == COPY_GROUPS_AWAITED && groups_since <= groups_left)
            continue;

        copy->lanes &= ~lane_bit(lane);
        mark_words(&cluster_checks_of(warp)->copies, copy, lane, 0);
        if (step != COPIES_HANDED_TO_MBARRIER)
            races_redate_write(warp, lane, copy->starts[lane], copy->size);
    }
}

void copies_advance(struct warp *warp, uint32_t lanes, enum copy_step step, uint32_t groups_left)
{
    struct warp_copies *own = &warp->checks->copies;
    if (step == COPIES_COMMITTED) {
        EACH_LANE(lane, lanes)
            own->committed_groups[lane]++;
        return;
    }

    size_t kept = 0;
    VEC_EACH(copy, own->pending) {
        finish_lanes(warp, copy, lanes, step, groups_left);
        if (copy->lanes) {
            own->pending.items[kept] = *copy;
            kept++;
        }
    }

    cluster_checks_of(warp)->copies.pending_count -= (uint32_t)(own->pending.count - kept);
    own->pending.count = kept;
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

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++) {
        pending_copy_list *pending = &cluster->checks->warps[i].copies.pending;
        pending_copy_list original = *pending;
        *pending = (pending_copy_list){0};
        VEC_EACH(copy, original)
            VEC_PUSH(*pending, *copy);
    }
}

void copies_release(struct cluster *cluster)
{
    struct cluster_copies *state = &cluster->checks->copies;
    if (!state->sites)
        return;

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        VEC_FREE(cluster->checks->warps[i].copies.pending);
    free(state->sites);
    *state = (struct cluster_copies){0};
}
