// Keeps each mbarrier's happens-before sets and sightings.
#include "check/phases.h"

#include "check/missing_order.h"
#include "check/state.h"
#include "engine/mbarriers.h"

// A barrier that has this many sightings forgets the older half, and takes everyone to have seen their phases.
enum { MOST_SIGHTINGS = 128 };

// What another block has released can be acquired only with the cluster's scope.
enum distance { FROM_OWN_BLOCK, FROM_OTHER_BLOCK, DISTANCE_COUNT };

struct sighting {
    struct moment moment;
    uint32_t phases_ended;
    bool acquires;
};

struct barrier_phases {
    access_record start; // Its last initialisation. It is zero before that, and after mbarrier.inval.
    site_id end;         // Its last mbarrier.inval.
    bool is_unfit;       // That has been reported. Its other uses would be reported for the same cause.
    uint32_t phase;
    happens_before_set arriving[DISTANCE_COUNT], arrived[DISTANCE_COUNT];

    VEC(struct sighting) sightings; // The latest is last.
    uint32_t forgotten_phases;
};

static struct barrier_phases *barrier_of(const struct cluster *cluster, uint32_t key)
{
    struct number_map *barriers = &cluster->checks->phases.barriers;
    struct barrier_phases *barrier = number_map_get(barriers, key);
    if (!barrier) {
        barrier = NEW(struct barrier_phases);
        number_map_put(barriers, key, barrier);
    }
    return barrier;
}

static struct barrier_phases *barrier_copy(const struct barrier_phases *from)
{
    struct barrier_phases *to = copy_of(from, sizeof *from);
    VEC_UNSHARE(to->sightings);

    for (unsigned i = 0; i < DISTANCE_COUNT; i++) {
        VEC_UNSHARE(to->arriving[i]);
        VEC_UNSHARE(to->arrived[i]);
    }
    return to;
}

void phases_unshare(struct cluster_phases *phases)
{
    struct number_map original = phases->barriers;
    *phases = (struct cluster_phases){0};

    for (size_t i = 0; i < original.capacity; i++)
        if (original.entries[i].value)
            number_map_put(&phases->barriers, original.entries[i].key, barrier_copy(original.entries[i].value));
}

void phases_release(struct cluster_phases *phases)
{
    for (size_t i = 0; i < phases->barriers.capacity; i++) {
        struct barrier_phases *barrier = phases->barriers.entries[i].value;
        if (!barrier)
            continue;

        for (unsigned distance = 0; distance < DISTANCE_COUNT; distance++) {
            VEC_FREE(barrier->arriving[distance]);
            VEC_FREE(barrier->arrived[distance]);
        }
        VEC_FREE(barrier->sightings);
        free(barrier);
    }
    number_map_release(&phases->barriers);
}

// Whether a barrier is fit to be used

// All the uses of a barrier have one cause, so the finding is put at the instruction that spoils it, if there is one.
// Gives those of the lanes for which it is unfit.
static uint32_t find_flaw(struct warp *warp, const struct barrier_phases *barrier, uint32_t offset, uint32_t lanes,
                          struct suspicion *suspicion)
{
    if (!barrier->start) {
        suspicion->symptom = barrier->end ? SYMPTOM_MBARRIER_ENDED : SYMPTOM_MBARRIER_UNSET;
        suspicion->site = barrier->end;
        return lanes;
    }

    union mbarrier state;
    if (!mbarrier_look(warp, suspicion->address, &state)) {
        suspicion->symptom = SYMPTOM_MBARRIER_OVERWRITTEN;
        suspicion->site = witness_of(warp, races_last_shared_write(warp, offset)).site;
        return lanes;
    }

    lanes &= ~clocks_lanes_after(clocks_of(warp), moment_of(barrier->start), ORDERS_WRITES);
    if (lanes) {
        suspicion->symptom = SYMPTOM_MBARRIER_UNSEEN;
        suspicion->site = witness_of(warp, barrier->start).site;
        suspicion->missing = missing_order_after(warp, barrier->start);
    }
    return lanes;
}

static bool is_fit(struct warp *warp, const struct op *op, const struct access *access, uint32_t lanes)
{
    uint32_t offset = access_offset(access, first_lane(lanes));
    struct suspicion suspicion = {.address = access->start + offset};
    struct barrier_phases *barrier = barrier_of(warp->block->cluster, mbarrier_key(warp, suspicion.address));
    if (barrier->is_unfit)
        return false;

    lanes = find_flaw(warp, barrier, shared_start(warp, access) + offset, lanes, &suspicion);
    if (!lanes)
        return true;

    suspicion.other.site = site_at(warp, warp->frame, op);
    if (!suspicion.site)
        suspicion.site = suspicion.other.site;
    suspect(warp, lanes, suspicion);
    barrier->is_unfit = true;
    return false;
}

bool phases_check_access(struct warp *warp, const struct op *op, const struct access *access)
{
    if (op_info_of(warp->frame, op)->sync.renews_mbarrier)
        return true;

    bool all_are_fit = true;
    for (uint32_t left = access->lanes; left;)
        all_are_fit &= is_fit(warp, op, access, access_take_alike_lanes(access, &left));
    return all_are_fit;
}

// Arrivals

static void arrive(struct warp *warp, struct sync_info sync, uint32_t lanes, uint32_t key)
{
    const struct cluster *cluster = warp->block->cluster;
    struct barrier_phases *barrier = barrier_of(cluster, key);
    bool is_far = mbarrier_block(cluster, key) != warp->block && !has_habit(warp, HABIT_NARROW_MBARRIERS);
    enum memory_scope needed = is_far ? SCOPE_CLUSTER : SCOPE_BLOCK;
    happens_before_set *set = &barrier->arriving[is_far ? FROM_OTHER_BLOCK : FROM_OWN_BLOCK];

    if (sync.releases && sync.scope >= needed) {
        clocks_release(clocks_of(warp), lanes, ORDERS_ALL, set);
        return;
    }

    // Every pipeline hands a stage back to other blocks with the scope of its own, so that is enough for reads.
    clocks_release(clocks_of(warp), lanes, sync.releases ? ORDERS_PROGRESS | ORDERS_READS : ORDERS_PROGRESS, set);
    clocks_release_fenced(clocks_of(warp), lanes, needed, set);
}

void phases_end(struct cluster *cluster, uint32_t key)
{
    struct barrier_phases *barrier = barrier_of(cluster, key);
    barrier->phase++;

    for (unsigned i = 0; i < DISTANCE_COUNT; i++) {
        happens_before_pass(&barrier->arrived[i], &barrier->arriving[i], UNCHANGED_PASSAGE);
        barrier->arriving[i].count = 0;
    }
}

uint32_t phases_present(const struct cluster *cluster, uint32_t key)
{
    return barrier_of(cluster, key)->phase;
}

// Waits

// Whether the same lanes have already seen as much.
static bool is_repeated(const struct barrier_phases *barrier, struct sighting sighting)
{
    for (size_t end = barrier->sightings.count; end > 0; end--) {
        const struct sighting *old = &barrier->sightings.items[end - 1];
        if (old->phases_ended != sighting.phases_ended)
            return false;

        bool has_lanes = old->moment.warp == sighting.moment.warp && !(sighting.moment.lanes & ~old->moment.lanes);
        if (has_lanes && old->acquires >= sighting.acquires)
            return true;
    }
    return false;
}

static void add_sighting(struct barrier_phases *barrier, struct sighting sighting)
{
    if (is_repeated(barrier, sighting))
        return;

    if (barrier->sightings.count == MOST_SIGHTINGS) {
        barrier->forgotten_phases = barrier->sightings.items[MOST_SIGHTINGS / 2 - 1].phases_ended;
        VEC_DROP_FIRST(barrier->sightings, MOST_SIGHTINGS / 2);
    }
    VEC_PUSH(barrier->sightings, sighting);
}

static void acquire_from(struct warp *warp, struct sync_info sync, uint32_t lanes, const happens_before_set *set,
                         enum memory_scope needed)
{
    if (sync.acquires && sync.scope >= needed) {
        clocks_acquire(clocks_of(warp), lanes, ORDERS_ALL, set);
        return;
    }

    clocks_acquire(clocks_of(warp), lanes, sync.acquires ? ORDERS_PROGRESS | ORDERS_READS : ORDERS_PROGRESS, set);
    clocks_observe(clocks_of(warp), lanes, needed, set);
}

static void pass(struct warp *warp, struct sync_info sync, uint32_t lanes, uint32_t key)
{
    struct barrier_phases *barrier = barrier_of(warp->block->cluster, key);
    acquire_from(warp, sync, lanes, &barrier->arrived[FROM_OWN_BLOCK], SCOPE_BLOCK);
    acquire_from(warp, sync, lanes, &barrier->arrived[FROM_OTHER_BLOCK], SCOPE_CLUSTER);

    if (clocks_of(warp)->acts_as_one)
        lanes = EVERY_LANE;
    add_sighting(barrier, (struct sighting){clocks_now(clocks_of(warp), lanes), barrier->phase, sync.acquires});
}

void phases_use(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t key, enum mbarrier_use use)
{
    struct sync_info sync = op_info_of(warp->frame, op)->sync;
    struct barrier_phases *barrier = barrier_of(warp->block->cluster, key);

    switch (use) {
    case MBARRIER_STARTED:
        barrier->start = clocks_record(clocks_of(warp), site_at(warp, warp->frame, op), RECORD_WRITE);
        barrier->start = record_for_lane(barrier->start, last_lane(lanes));
        if (lanes & (lanes - 1))
            barrier->start |= RECORD_WHOLE_WARP;
        break;
    case MBARRIER_ENDED:
        barrier->start = 0;
        barrier->end = site_at(warp, warp->frame, op);
        break;
    case MBARRIER_ARRIVED:
        arrive(warp, sync, lanes, key);
        break;
    case MBARRIER_TO_BE_SIGNALLED:
        clocks_release(clocks_of(warp), lanes, ORDERS_ALL, &barrier->arriving[FROM_OWN_BLOCK]);
        break;
    case MBARRIER_GIVEN_COPIES:
        milestones_hand_over(warp, lanes, key);
        break;
    case MBARRIER_PASSED:
        pass(warp, sync, lanes, key);
        break;
    }
}

// A relaxed wait shows that a copy is over, but makes its bytes visible only after a fence.
static bool is_good_for(const struct warp *warp, const struct sighting *sighting, enum order_strength need)
{
    if (sighting->acquires || need == ORDERS_PROGRESS)
        return true;
    return checks_of_numbered(warp, sighting->moment.warp)->clocks.last_acquired > sighting->moment.clock;
}

uint32_t phases_lanes_after(const struct warp *warp, uint32_t key, uint32_t phase, enum order_strength need,
                            uint32_t wanted)
{
    const struct barrier_phases *barrier = barrier_of(warp->block->cluster, key);
    if (phase < barrier->forgotten_phases)
        return EVERY_LANE;

    uint32_t lanes = 0;
    for (size_t end = barrier->sightings.count; end > 0 && !(lanes & wanted); end--) {
        const struct sighting *sighting = &barrier->sightings.items[end - 1];
        if (sighting->phases_ended <= phase)
            break;
        if (is_good_for(warp, sighting, need))
            lanes |= clocks_lanes_after(clocks_of(warp), sighting->moment, need);
    }
    return lanes;
}
