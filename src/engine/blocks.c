// Answers a debugger's questions about a launch's blocks.
#include "engine/blocks.h"

#include "engine/cluster.h"
#include "engine/launch_state.h"
#include "engine/shared_ranks.h"
#include "engine/threads.h"

enum {
    HASH_MULTIPLIER = 31,
    FURTHEST_OVERRUN = 16 << SHARED_GRANULE_BITS, // An address further beyond a variable is not put down to it.
};

uint64_t launch_blocks_started(const struct launch *launch)
{
    return launch->next_cluster * launch->blocks_per_cluster;
}

static struct cluster *find_resident(const struct launch *launch, uint64_t index)
{
    VEC_EACH(cluster, launch->resident)
        if ((*cluster)->index == index)
            return *cluster;
    return NULL;
}

static struct thread thread_in(const struct cluster *cluster, struct dim3 block, struct dim3 thread)
{
    const struct launch *launch = cluster->launch;
    struct dim3 size = launch->cluster_size;
    uint64_t rank = dim3_index(size, (struct dim3){block.x % size.x, block.y % size.y, block.z % size.z});
    return warp_sibling(cluster->blocks[rank].warps, (unsigned)dim3_index(launch->config.block, thread));
}

enum block_state launch_find_thread(struct launch *launch, struct dim3 block, struct dim3 thread, struct thread *result)
{
    uint64_t index = launch_cluster_of(launch, block);
    const struct cluster *resident = find_resident(launch, index);
    if (resident) {
        *result = thread_in(resident, block, thread);
        return BLOCK_RESIDENT;
    }

    if (launch->preview && launch->preview->index == index)
        *result = thread_in(launch->preview, block, thread);
    return index < launch->next_cluster ? BLOCK_FINISHED : BLOCK_NOT_STARTED;
}

struct thread launch_waiting_thread(struct launch *launch)
{
    struct warp *warp = launch->resident.items[0]->warps;
    while (!warp->alive)
        warp++;
    return (struct thread){warp, first_lane(warp->alive)};
}

// Adds the blocks of the clusters from `first` up to `end`, if there are any.
static void add_range(const struct launch *launch, enum block_state state, uint64_t first, uint64_t end,
                      block_range_list *ranges)
{
    if (first >= end)
        return;

    struct block_range range = {
        .state = state,
        .first = launch_block_at(launch, first, 0),
        .last = launch_block_at(launch, end - 1, launch->blocks_per_cluster - 1),
        .count = (end - first) * launch->blocks_per_cluster,
    };
    VEC_PUSH(*ranges, range);
}

static int compare_clusters(const void *a, const void *b)
{
    uint64_t left = (*(struct cluster *const *)a)->index;
    uint64_t right = (*(struct cluster *const *)b)->index;
    if (left == right)
        return 0;
    return left < right ? -1 : 1;
}

void launch_list_blocks(struct launch *launch, block_range_list *ranges)
{
    VEC(const struct cluster *) sorted = {0};
    VEC_EACH(cluster, launch->resident)
        VEC_PUSH(sorted, *cluster);
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_clusters);

    uint64_t next = 0;
    VEC_EACH(cluster, sorted) {
        add_range(launch, BLOCK_FINISHED, next, (*cluster)->index, ranges);
        for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) {
            struct dim3 block = (*cluster)->blocks[rank].index;
            VEC_PUSH(*ranges, {.state = BLOCK_RESIDENT, .first = block, .last = block, .count = 1});
        }
        next = (*cluster)->index + 1;
    }

    add_range(launch, BLOCK_FINISHED, next, launch->next_cluster, ranges);
    add_range(launch, BLOCK_NOT_STARTED, launch->next_cluster, launch->cluster_count, ranges);
    VEC_FREE(sorted);
}

// A loop that is reached again from another call has the same registers, and yet the warp has moved on.
static uint64_t position_fingerprint(const struct warp *warp)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < warp->group_count; i++)
        sum += (uintptr_t)warp->groups[i].pc * warp->groups[i].lanes;

    VEC_EACH(frame, warp->frames)
        if (frame->lanes)
            sum += (uintptr_t)frame->call * HASH_MULTIPLIER;
    return sum;
}

uint64_t cluster_fingerprint(const struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    uint64_t hash = cluster->index;
    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++)
        hash = hash * HASH_MULTIPLIER + hash_bytes(cluster->blocks[rank].shared, launch->shared_extent);

    for (const struct warp *warp = cluster->warps; warp < cluster->warps + launch->warps_per_cluster; warp++) {
        hash = hash * HASH_MULTIPLIER + warp->alive + position_fingerprint(warp);
        hash = hash * HASH_MULTIPLIER + hash_bytes(warp->registers, warp->register_capacity);
        if (warp->local_used)
            hash += hash_bytes(warp->local, warp_local_bytes(warp));
    }
    return hash;
}

// The clusters take turns, so their order must not count. That is why their fingerprints are simply added.
uint64_t launch_fingerprint(const struct launch *launch)
{
    uint64_t sum = launch->next_cluster;
    VEC_EACH(cluster, launch->resident)
        sum += cluster_fingerprint(*cluster);
    return sum;
}

// The last variable that starts at or below the address, or just above it.
static const struct shared_slot *find_nearest_slot(const struct launch *launch, uint32_t address)
{
    const struct shared_slot *nearest = NULL;

    for (size_t i = DYNAMIC_SHARED_SLOT; i < launch->config.kernel->shared.count; i++) {
        const struct shared_slot *slot = &launch->shared[i];
        bool exists = slot->variable || slot->size;
        if (exists && address >= slot->start - SHARED_MARGIN && (!nearest || slot->start > nearest->start))
            nearest = slot;
    }
    return nearest;
}

bool launch_shared_object(const struct launch *launch, uint64_t address, struct shared_object *object)
{
    uint32_t within_block = (uint32_t)low_bits(address, SHARED_RANK_SHIFT);
    const struct shared_slot *slot = find_nearest_slot(launch, within_block);
    if (!slot)
        return false;

    uint32_t end = slot->start + slot->size;
    if (within_block > end && within_block - end > FURTHEST_OVERRUN)
        return false;

    *object = (struct shared_object){
        .variable = slot->variable,
        .start = address - within_block + slot->start,
        .size = slot->size,
        .dynamic = slot == &launch->shared[DYNAMIC_SHARED_SLOT],
    };
    return true;
}

struct dim3 warp_shared_owner(const struct warp *warp, uint64_t *address)
{
    const struct block *owner = &warp->block->cluster->blocks[shared_owner_rank(warp->block, *address)];

    *address = SHARED_WINDOW + low_bits(*address, SHARED_RANK_SHIFT);
    return owner->index;
}
