// Counts at mbarriers, and keeps each cluster's notes of them.
#include "engine/mbarriers.h"

#include "engine/access.h"
#include "engine/observer.h"
#include "engine/shared_ranks.h"

// A lane's last test of a barrier, if it failed.
struct failed_test {
    const struct op *op;
    uint32_t key;
    uint64_t new_until; // The barrier's, at the time. It is another once a phase has ended.
    bool phase;         // The barrier's, at the time.
    bool is_repeated;
};

struct mbarrier_notes {
    VEC(struct known_mbarrier) known;
    struct failed_test tests[]; // For each lane of each warp.
};

static size_t notes_bytes(const struct cluster *cluster)
{
    size_t lanes = (size_t)cluster->launch->warps_per_cluster * WARP_SIZE;
    return sizeof(struct mbarrier_notes) + lanes * sizeof(struct failed_test);
}

static struct mbarrier_notes *notes_of(struct cluster *cluster)
{
    if (!cluster->mbarriers)
        cluster->mbarriers = allocate(notes_bytes(cluster));
    return cluster->mbarriers;
}

uint32_t mbarrier_key(const struct warp *warp, uint64_t address)
{
    if (!in_window(address, SHARED_WINDOW) || address % sizeof(union mbarrier))
        return NO_MBARRIER;

    struct window window = shared_window(warp, (uint32_t)address);
    uint64_t within = address - window.start;
    if (within >= window.size || window.size - within < sizeof(union mbarrier))
        return NO_MBARRIER;

    const struct cluster *cluster = warp->block->cluster;
    uint32_t rank = shared_owner_rank(warp->block, address);
    uint32_t offset = (uint32_t)(window.bytes + within - cluster->blocks[rank].shared);
    return rank * cluster->launch->shared_extent + offset;
}

const struct block *mbarrier_block(const struct cluster *cluster, uint32_t key)
{
    return &cluster->blocks[key / cluster->launch->shared_extent];
}

union mbarrier *mbarrier_at(const struct cluster *cluster, uint32_t key)
{
    return (union mbarrier *)(mbarrier_block(cluster, key)->shared + key % cluster->launch->shared_extent);
}

uint64_t mbarrier_address(const struct cluster *cluster, uint32_t key)
{
    const struct launch *launch = cluster->launch;
    uint32_t offset = key % launch->shared_extent;

    for (size_t i = 0; i < launch->config.kernel->shared.count; i++) {
        const struct shared_slot *slot = &launch->shared[i];
        if (offset - slot->offset < slot->size)
            return SHARED_WINDOW + slot->start + (offset - slot->offset);
    }
    return 0;
}

bool mbarrier_check(struct warp *warp, const struct op *op, unsigned lane, uint64_t address)
{
    return access_lane(warp, op, lane, address, sizeof(union mbarrier), MBARRIER_ACCESS) != NULL;
}

// Where a key is among the known barriers, or where it would go.
static size_t position_of(const struct mbarrier_notes *notes, uint32_t key)
{
    return COUNT_BEFORE(i, notes->known.count, notes->known.items[i].key < key);
}

static struct known_mbarrier *find_known(struct mbarrier_notes *notes, uint32_t key)
{
    size_t at = position_of(notes, key);
    return at < notes->known.count && notes->known.items[at].key == key ? &notes->known.items[at] : NULL;
}

void mbarrier_invalidate(struct cluster *cluster, uint32_t key)
{
    struct mbarrier_notes *notes = notes_of(cluster);
    if (find_known(notes, key))
        VEC_REMOVE(notes->known, position_of(notes, key));
}

void mbarrier_init(struct cluster *cluster, uint32_t key, uint32_t arrivals)
{
    union mbarrier *barrier = mbarrier_at(cluster, key);
    *barrier = (union mbarrier){.pending = arrivals, .expected = arrivals};

    struct mbarrier_notes *notes = notes_of(cluster);
    if (!find_known(notes, key))
        VEC_INSERT(notes->known, position_of(notes, key), (struct known_mbarrier){.key = key});

    // Threads may still be about to wake from the old barrier's last phase, so the time of that is kept.
    struct known_mbarrier *known = find_known(notes, key);
    known->phases_ended = 0;
    known->bits = barrier->bits;
}

void mbarrier_count(struct cluster *cluster, uint32_t key, uint32_t arrivals, int64_t bytes)
{
    union mbarrier *barrier = mbarrier_at(cluster, key);
    barrier->pending -= arrivals;
    barrier->transactions -= bytes;
    cluster->progressed = true;

    bool ends_phase = barrier->pending == 0 && barrier->transactions == 0;
    if (ends_phase) {
        barrier->phase ^= 1;
        barrier->pending = barrier->expected;
        cluster->spinning = 0;
        if (observer_of_cluster(cluster))
            observer_of_cluster(cluster)->end_phase(cluster, key);
    }

    struct known_mbarrier *known = find_known(notes_of(cluster), key);
    if (known)
        known->bits = barrier->bits;
    if (known && ends_phase) {
        known->phases_ended++;
        known->new_until = cluster->turns + cluster->launch->warps_per_cluster;
    }
}

bool mbarrier_phase_is_new(struct cluster *cluster, uint32_t key)
{
    const struct known_mbarrier *known = find_known(notes_of(cluster), key);
    return known && cluster->turns < known->new_until;
}

static struct failed_test *test_of(struct mbarrier_notes *notes, const struct warp *warp, unsigned lane)
{
    return &notes->tests[(warp - warp->block->cluster->warps) * WARP_SIZE + lane];
}

void mbarrier_note_test(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t key, bool succeeded)
{
    struct cluster *cluster = warp->block->cluster;
    struct failed_test *tests = test_of(notes_of(cluster), warp, 0);
    if (succeeded) {
        EACH_LANE(lane, lanes)
            tests[lane] = (struct failed_test){0};
        return;
    }

    const struct known_mbarrier *known = find_known(cluster->mbarriers, key);
    struct failed_test failed = {op, key, known ? known->new_until : 0, mbarrier_at(cluster, key)->phase};
    EACH_LANE(lane, lanes) {
        bool is_repeated = tests[lane].op == op && tests[lane].key == key;
        tests[lane] = failed;
        tests[lane].is_repeated = is_repeated;
    }
}

bool mbarrier_has_woken(struct warp *warp, const struct op *op, unsigned lane, uint32_t key, bool phase)
{
    struct cluster *cluster = warp->block->cluster;
    const struct failed_test *test = test_of(notes_of(cluster), warp, lane);
    if (!test->is_repeated || test->op != op || test->key != key || test->phase != phase)
        return false;

    const struct known_mbarrier *known = find_known(cluster->mbarriers, key);
    bool has_ended_since = known && known->new_until != test->new_until;
    return has_ended_since && known->phases_ended == 0 && cluster->turns <= known->new_until;
}

uint32_t mbarrier_awaited(const struct warp *warp, unsigned lane)
{
    const struct cluster *cluster = warp->block->cluster;
    if (!cluster->mbarriers || !has_lane(warp->alive, lane))
        return NO_MBARRIER;

    const struct failed_test *test = test_of(cluster->mbarriers, warp, lane);
    if (!test->is_repeated || mbarrier_at(cluster, test->key)->phase != test->phase)
        return NO_MBARRIER;
    return test->key;
}

const struct known_mbarrier *mbarriers_known(const struct cluster *cluster, size_t *count)
{
    *count = cluster->mbarriers ? cluster->mbarriers->known.count : 0;
    return *count ? cluster->mbarriers->known.items : NULL;
}

bool mbarrier_look(const struct warp *warp, uint64_t address, union mbarrier *state)
{
    const struct cluster *cluster = warp->block->cluster;
    uint32_t key = mbarrier_key(warp, address);
    const struct known_mbarrier *known = cluster->mbarriers ? find_known(cluster->mbarriers, key) : NULL;
    if (!known)
        return false;

    *state = *mbarrier_at(cluster, key);
    return state->bits == known->bits;
}

void mbarriers_clone(struct cluster *to, const struct cluster *from)
{
    to->mbarriers = NULL;
    if (!from->mbarriers)
        return;

    struct mbarrier_notes *notes = memcpy(notes_of(to), from->mbarriers, notes_bytes(from));
    VEC_UNSHARE(notes->known);
}

void mbarriers_release(struct cluster *cluster)
{
    if (cluster->mbarriers)
        VEC_FREE(cluster->mbarriers->known);
    free(cluster->mbarriers);
    cluster->mbarriers = NULL;
}
