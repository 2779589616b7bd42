// Sets a cluster's blocks up, clones them and frees them.
#include "engine/cluster.h"

#include "engine/mbarriers.h"
#include "engine/observer.h"
#include "engine/scheduler.h"
#include "engine/tensor_memory.h"

// About how much larger the observer's state makes each of these.
enum { OBSERVED_SHARED_FACTOR = 8, OBSERVED_WARP_FACTOR = 2 };

static struct cluster *cluster_create(struct launch *launch)
{
    struct cluster *cluster = allocate(sizeof *cluster + launch->blocks_per_cluster * sizeof(struct block));
    cluster->launch = launch;
    cluster->warps = allocate_rows(launch->warps_per_cluster * sizeof(struct warp));

    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) {
        struct block *block = &cluster->blocks[rank];
        *block = (struct block){
            .cluster = cluster,
            .rank = rank,
            .shared = allocate_rows(launch->shared_extent),
            .slots = launch->shared,
            .slot_of_granule = launch->config.kernel->slot_of_granule,
            .warps = cluster->warps + (size_t)rank * launch->warps_per_block,
        };

        for (uint32_t i = 0; i < launch->warps_per_block; i++)
            block->warps[i].block = block;
    }
    return cluster;
}

// Gives every lane the same x, y and z, in three rows from `first` on.
static void fill_rows(struct warp *warp, enum special_row first, struct dim3 value)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        warp->specials[first][lane] = value.x;
        warp->specials[first + 1][lane] = value.y;
        warp->specials[first + 2][lane] = value.z;
    }
}

static struct dim3 next_position(struct dim3 size, struct dim3 at)
{
    if (at.x + 1 != size.x)
        return (struct dim3){at.x + 1, at.y, at.z};
    if (at.y + 1 != size.y)
        return (struct dim3){0, at.y + 1, at.z};
    return (struct dim3){0, 0, at.z + 1};
}

// Fills the special rows that are the same in every block of the launch, and so survive a cluster's reuse.
static void number_threads(const struct launch *launch, struct block *block)
{
    struct dim3 thread = {0};

    for (uint32_t i = 0; i < launch->warps_per_block; i++) {
        struct warp *warp = &block->warps[i];
        warp->index = i;
        fill_rows(warp, ROW_NTID_X, launch->config.block);
        fill_rows(warp, ROW_NCTAID_X, launch->config.grid);

        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            warp->specials[ROW_TID_X][lane] = thread.x;
            warp->specials[ROW_TID_Y][lane] = thread.y;
            warp->specials[ROW_TID_Z][lane] = thread.z;
            warp->specials[ROW_LANE][lane] = lane;
            thread = next_position(launch->config.block, thread);
        }
    }
}

static struct cluster *reuse_or_create(struct runner *runner)
{
    struct cluster *cluster = runner->spare;
    runner->spare = NULL;
    if (cluster)
        return cluster;

    cluster = cluster_create(runner->launch);
    for (uint32_t rank = 0; rank < runner->launch->blocks_per_cluster; rank++)
        number_threads(runner->launch, &cluster->blocks[rank]);
    return cluster;
}

static void start_block(struct launch *launch, struct block *block)
{
    const struct code *code = function_code(launch->config.kernel->function);
    uint32_t threads = (uint32_t)dim3_volume(launch->config.block);

    block->index = launch_block_at(launch, block->cluster->index, block->rank);
    block->live_warps = launch->warps_per_block;
    memset(block->barriers, 0, sizeof block->barriers);
    memset(block->shared, 0, launch->shared_extent);
    free(block->tensor_memory);
    block->tensor_memory = NULL;

    for (uint32_t i = 0; i < launch->warps_per_block; i++) {
        struct warp *warp = &block->warps[i];
        uint32_t lanes = (uint32_t)low_bits(EVERY_LANE, threads - i * WARP_SIZE);
        fill_rows(warp, ROW_CTAID_X, block->index);
        warp->runner = &launch->runner;
        warp_start(warp, code, lanes);
    }
}

struct cluster *cluster_start(struct runner *runner, uint64_t index)
{
    struct launch *launch = runner->launch;
    struct cluster *cluster = reuse_or_create(runner);
    in_flight_release(cluster);
    mbarriers_release(cluster);
    *cluster = (struct cluster){
        .launch = launch,
        .index = index,
        .live_warps = launch->warps_per_cluster,
        .live_threads = (uint32_t)dim3_volume(launch->config.block) * launch->blocks_per_cluster,
        .warps = cluster->warps,
        .checks = cluster->checks,
    };

    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++)
        start_block(launch, &cluster->blocks[rank]);
    cluster_begin_turns(cluster);
    if (launch->observer)
        launch->observer->start(cluster);
    return cluster;
}

void cluster_retire(struct runner *runner, struct cluster *cluster)
{
    cluster_destroy(runner->spare);
    runner->spare = cluster;
}

struct cluster *cluster_clone(struct launch *launch, const struct cluster *cluster)
{
    struct cluster *clone = cluster_create(launch);
    struct warp *warps = clone->warps;
    *clone = *cluster;
    clone->launch = launch;
    clone->warps = warps;

    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) {
        struct block *to = &clone->blocks[rank];
        const struct block *from = &cluster->blocks[rank];
        to->index = from->index;
        to->live_warps = from->live_warps;
        memcpy(to->barriers, from->barriers, sizeof to->barriers);
        memcpy(to->shared, from->shared, launch->shared_extent);
        if (from->tensor_memory)
            to->tensor_memory = memcpy(NEW(struct tensor_memory), from->tensor_memory, sizeof *from->tensor_memory);
    }

    for (uint32_t i = 0; i < launch->warps_per_cluster; i++)
        warp_copy(&warps[i], &cluster->warps[i]);
    in_flight_clone(clone, cluster);
    mbarriers_clone(clone, cluster);
    if (launch->observer)
        launch->observer->clone(clone, cluster);
    return clone;
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;

    const struct launch *launch = cluster->launch;
    if (launch->observer)
        launch->observer->release(cluster);
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++)
        warp_release(&cluster->warps[i]);
    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) {
        free(cluster->blocks[rank].shared);
        free(cluster->blocks[rank].tensor_memory);
    }
    in_flight_release(cluster);
    mbarriers_release(cluster);
    free(cluster->warps);
    free(cluster);
}

size_t cluster_bytes(const struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    size_t shared_bytes = (size_t)launch->shared_extent * launch->blocks_per_cluster;

    size_t warp_bytes = 0;
    for (const struct warp *warp = cluster->warps; warp < cluster->warps + launch->warps_per_cluster; warp++)
        warp_bytes += sizeof *warp + warp->register_capacity + warp_local_bytes(warp);

    size_t tensor_bytes = 0;
    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++)
        if (cluster->blocks[rank].tensor_memory)
            tensor_bytes += sizeof(struct tensor_memory);

    if (launch->observer)
        return shared_bytes * OBSERVED_SHARED_FACTOR + warp_bytes * OBSERVED_WARP_FACTOR + tensor_bytes;
    return shared_bytes + warp_bytes + tensor_bytes;
}
