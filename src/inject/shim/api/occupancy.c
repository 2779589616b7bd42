// Both APIs: how many of a kernel's blocks and clusters the GPU holds at once.
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/kernels.h"

BOTH_APIS(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor,
          (int *blocks, const void *function, int threads, size_t shared), (blocks, function, threads, shared))
{
    return kernel_occupancy(function, threads, shared, blocks);
}

BOTH_APIS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
          (int *blocks, const void *function, int threads, size_t shared, unsigned flags),
          (blocks, function, threads, shared, flags))
{
    REQUIRE(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE, INVALID_VALUE);
    return kernel_occupancy(function, threads, shared, blocks);
}

static int next_smaller_block(int threads)
{
    enum { WARP_THREADS = 32 };
    return (threads - 1) / WARP_THREADS * WARP_THREADS;
}

// Finds the largest block with which the most threads are resident.
DRIVER(cuOccupancyMaxPotentialBlockSize,
       (int *grid, int *block, const void *function, size_t (*shared_for)(int threads), size_t shared, int limit),
       (grid, block, function, shared_for, shared, limit))
{
    int largest;
    REQUIRE(grid && block && limit >= 0, INVALID_VALUE);
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &largest));
    if (limit)
        largest = MIN(largest, limit);

    int most_resident = 0;
    *grid = 0;
    *block = 0;
    for (int threads = largest; threads > 0; threads = next_smaller_block(threads)) {
        int blocks;
        CHECK(kernel_occupancy(function, threads, shared_for ? shared_for(threads) : shared, &blocks));
        if (blocks * threads > most_resident) {
            most_resident = blocks * threads;
            *block = threads;
            *grid = blocks * (int)session()->model.multiprocessors;
        }
    }
    return SUCCESS;
}
DRIVER_ALIAS(cuOccupancyMaxPotentialBlockSizeWithFlags, cuOccupancyMaxPotentialBlockSize);

BOTH_APIS(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock,
          (size_t * size, const void *function, int blocks, int threads), (size, function, blocks, threads))
{
    int fitting;
    CHECK(kernel_occupancy(function, threads, 0, &fitting));
    REQUIRE(size && blocks > 0 && blocks <= fitting, INVALID_VALUE);

    // This is a binary search, from a step that is more than half of any GPU's shared memory.
    *size = 0;
    for (size_t step = 256 << 10; step; step /= 2) {
        CHECK(kernel_occupancy(function, threads, *size + step, &fitting));
        if (fitting >= blocks)
            *size += step;
    }
    return SUCCESS;
}

// How many of the launch's blocks the GPU holds at once, if they are in clusters.
// The runtime's calls pass a cudaLaunchConfig_t, whose members lie at the same offsets.
static enum status count_clustered(const void *function, const CUlaunchConfig *config, struct launch_request *request,
                                   int *blocks)
{
    enum { MOST_CLUSTERED_BLOCKS = 8 }; // On one multiprocessor.
    REQUIRE(config && dim3_volume(BLOCK_OF(config)), INVALID_VALUE);
    struct launch_description launch = launch_of_config(function, config);
    CHECK(launch_occupancy(&launch, request, blocks));

    *blocks = MIN(*blocks, MOST_CLUSTERED_BLOCKS) * (int)session()->model.multiprocessors;
    return SUCCESS;
}

static unsigned largest_cluster(const struct launch_request *request)
{
    if (session()->model.architecture < 90)
        return 1;
    return request->large_clusters ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
}

// The model has fewer multiprocessors than any real GPU. It still runs the largest cluster, if one block fits on each.
BOTH_APIS(cudaOccupancyMaxPotentialClusterSize, cuOccupancyMaxPotentialClusterSize,
          (int *size, const void *function, const CUlaunchConfig *config), (size, function, config))
{
    struct launch_request request;
    int blocks;
    CHECK(count_clustered(function, config, &request, &blocks));
    return store_result(size, blocks ? (int)largest_cluster(&request) : 0);
}

BOTH_APIS(cudaOccupancyMaxActiveClusters, cuOccupancyMaxActiveClusters,
          (int *clusters, const void *function, const CUlaunchConfig *config), (clusters, function, config))
{
    struct launch_request request;
    int blocks;
    CHECK(count_clustered(function, config, &request, &blocks));
    REQUIRE(dim3_volume(request.grid), INVALID_VALUE);

    uint64_t size = dim3_volume(request.cluster);
    if (!size || (request.large_clusters && size > LARGEST_CLUSTER))
        return store_result(clusters, 0);

    const struct kernel_facts *facts = &kernel_here(kernel_look_up(function))->facts;
    REQUIRE(size <= largest_cluster(&request), INVALID_CLUSTER_SIZE);
    REQUIRE(!facts->largest_cluster || size <= facts->largest_cluster, INVALID_CLUSTER_SIZE);
    REQUIRE(facts->grid_counts_clusters || dim3_divides(request.cluster, request.grid), INVALID_CLUSTER_SIZE);
    return store_result(clusters, blocks ? MAX(blocks / (int)size, 1) : 0);
}
