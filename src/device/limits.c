// The virtual GPU's model, and the launches that a real GPU of its architecture would refuse.
#include <unistd.h>

#include "device/state.h"

enum {
    // Few, so that programs which size their grids by this number stay quick on a processor.
    MULTIPROCESSORS = 8,
    REGISTER_GRAIN = 256,
    SCHEDULERS = 4,
    SHARED_GRAIN = 128,
};

struct gpu_model model_for(unsigned architecture, unsigned count)
{
    // From the technical specifications in the CUDA C++ Programming Guide. Shared memory is in KiB.
    static const struct {
        unsigned architecture, threads, blocks, shared, shared_per_block;
    } models[] = {{50, 2048, 32, 64, 48},    {52, 2048, 32, 96, 48},   {53, 2048, 32, 64, 48},
                  {61, 2048, 32, 96, 48},    {62, 2048, 32, 64, 48},   {70, 2048, 32, 96, 96},
                  {75, 1024, 16, 64, 64},    {80, 2048, 32, 164, 163}, {86, 1536, 16, 100, 99},
                  {87, 1536, 16, 164, 163},  {89, 1536, 24, 100, 99},  {90, 2048, 32, 228, 227},
                  {110, 1536, 24, 228, 227}, {120, 1536, 24, 100, 99}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(models) && models[i + 1].architecture <= architecture)
        i++;
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2 >> 20 << 20;
    return (struct gpu_model){.count = count,
                              .architecture = architecture,
                              .multiprocessors = MULTIPROCESSORS,
                              .threads_per_multiprocessor = models[i].threads,
                              .blocks_per_multiprocessor = models[i].blocks,
                              .shared_per_multiprocessor = models[i].shared * 1024,
                              .shared_per_block = models[i].shared_per_block * 1024,
                              .shared_reserved = architecture >= 80 ? 1024 : 0,
                              .memory = MIN(memory, POOL_HALF / 4)};
}

static uint32_t warps_that_registers_allow(uint32_t registers)
{
    return REGISTERS_PER_BLOCK / SCHEDULERS /
           (uint32_t)align_up((uint64_t)MAX(registers, 1) * WARP_SIZE, REGISTER_GRAIN) * SCHEDULERS;
}

static uint64_t volume_of(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

uint32_t most_threads_for(const struct ptx_function *kernel, uint32_t registers)
{
    uint64_t declared = MAX(volume_of(kernel->max_threads), volume_of(kernel->required_threads));
    uint64_t allowed = MIN(warps_that_registers_allow(registers) * WARP_SIZE, MOST_BLOCK_THREADS);
    return (uint32_t)(declared ? MIN(declared, allowed) : allowed);
}

uint32_t blocks_per_multiprocessor(const struct gpu_model *model, const struct kernel_facts *facts, uint64_t threads,
                                   uint64_t dynamic_shared)
{
    if (!threads || threads > MOST_BLOCK_THREADS || dynamic_shared > model->shared_per_block)
        return 0;
    uint64_t warps = align_up(threads, WARP_SIZE) / WARP_SIZE;
    uint64_t shared = align_up(facts->shared_bytes + dynamic_shared + model->shared_reserved, SHARED_GRAIN);
    uint64_t blocks =
        MIN(model->threads_per_multiprocessor / WARP_SIZE, warps_that_registers_allow(facts->registers)) / warps;
    blocks = MIN(blocks, model->blocks_per_multiprocessor);
    return (uint32_t)(shared ? MIN(blocks, model->shared_per_multiprocessor / shared) : blocks);
}

enum status check_shape(struct dim3 grid, struct dim3 block)
{
    bool grid_fits = grid.x && grid.y && grid.z && grid.x <= INT32_MAX && grid.y <= UINT16_MAX && grid.z <= UINT16_MAX;
    bool block_fits = block.x <= MOST_BLOCK_THREADS && block.y <= MOST_BLOCK_THREADS && block.z <= 64 &&
                      dim3_volume(block) && dim3_volume(block) <= MOST_BLOCK_THREADS;
    return grid_fits && block_fits ? SUCCESS : INVALID_CONFIGURATION;
}

static enum status check_cluster(const struct gpu_model *model, const struct kernel_facts *facts,
                                 struct launch_request *launch)
{
    if (facts->required_cluster.x && launch->cluster.x && !dim3_equal(facts->required_cluster, launch->cluster))
        return INVALID_CLUSTER_SIZE;
    struct dim3 size = launch->cluster = launch->cluster.x ? launch->cluster : facts->required_cluster;
    if (!size.x)
        return SUCCESS;
    uint64_t largest = model->architecture < 90 ? 1 : launch->large_clusters ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
    if (!size.y || !size.z || MAX(MAX(size.x, size.y), size.z) > largest || dim3_volume(size) > largest ||
        launch->grid.x % size.x || launch->grid.y % size.y || launch->grid.z % size.z)
        return INVALID_CLUSTER_SIZE;
    return SUCCESS;
}

enum status check_launch(const struct gpu_model *model, const struct loaded_kernel *kernel,
                         struct launch_request *launch)
{
    const struct kernel_facts *facts = &kernel->facts;
    const struct ptx_function *function = kernel_describe(kernel->kernel)->function;
    const uint32_t *required = function->required_threads;
    uint64_t threads = dim3_volume(launch->block);
    if (check_shape(launch->grid, launch->block) != SUCCESS)
        return INVALID_CONFIGURATION;
    if (launch->dynamic_shared > MIN(launch->dynamic_shared_limit, model->shared_per_block) ||
        (function->max_threads[0] && threads > volume_of(function->max_threads)) ||
        (required[0] && !dim3_equal(launch->block, (struct dim3){required[0], required[1], required[2]})))
        return INVALID_VALUE;
    if (threads > facts->most_threads)
        return OUT_OF_RESOURCES;
    if (launch->cooperative &&
        dim3_volume(launch->grid) >
            (uint64_t)model->multiprocessors * blocks_per_multiprocessor(model, facts, threads, launch->dynamic_shared))
        return COOPERATIVE_TOO_LARGE;
    return check_cluster(model, facts, launch);
}
