#include "device/limits.h"

#include "engine/lanes.h"
#include "engine/loading.h"

#include <unistd.h>

enum {
    KIB = 1024,
    MIB = 1024 * KIB,

    // There are few, so that programs which size their grids by this number stay quick on a processor.
    MULTIPROCESSORS = 8,
    SCHEDULERS = 4,       // Each has an equal share of a multiprocessor's registers.
    REGISTER_GRAIN = 256, // A warp is given registers in multiples of this.
    SHARED_GRAIN = 128,   // A block is given shared memory in multiples of this.
    MOST_BLOCK_DEPTH = 64,

    FIRST_WITH_RESERVED_SHARED = 80,
    FIRST_WITH_CLUSTERS = 90,
};

// From the technical specifications in the CUDA C++ Programming Guide. The first three limits are a multiprocessor's.
static const struct architecture_limits {
    unsigned architecture, threads, blocks, shared_kib, shared_kib_per_block;
} known_limits[] = {
    {50, 2048, 32, 64, 48},    {52, 2048, 32, 96, 48},   {53, 2048, 32, 64, 48},  {61, 2048, 32, 96, 48},
    {62, 2048, 32, 64, 48},    {70, 2048, 32, 96, 96},   {75, 1024, 16, 64, 64},  {80, 2048, 32, 164, 163},
    {86, 1536, 16, 100, 99},   {87, 1536, 16, 164, 163}, {89, 1536, 24, 100, 99}, {90, 2048, 32, 228, 227},
    {110, 1536, 24, 228, 227}, {120, 1536, 24, 100, 99},
};

static const struct architecture_limits *find_limits(unsigned architecture)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(known_limits) && known_limits[i + 1].architecture <= architecture)
        i++;
    return &known_limits[i];
}

// A virtual GPU has half of the machine's memory, in whole mebibytes.
static uint64_t gpu_memory_size(void)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return MIN(machine / 2 / MIB * MIB, POOL_HALF / 4);
}

struct gpu_model limits_model(unsigned architecture, unsigned gpu_count)
{
    const struct architecture_limits *limits = find_limits(architecture);
    return (struct gpu_model){.count = gpu_count,
                              .architecture = architecture,
                              .multiprocessors = MULTIPROCESSORS,
                              .threads_per_multiprocessor = limits->threads,
                              .blocks_per_multiprocessor = limits->blocks,
                              .shared_per_multiprocessor = limits->shared_kib * KIB,
                              .shared_per_block = limits->shared_kib_per_block * KIB,
                              .shared_reserved = architecture >= FIRST_WITH_RESERVED_SHARED ? KIB : 0,
                              .memory = gpu_memory_size()};
}

static uint32_t warps_that_registers_allow(uint32_t thread_registers)
{
    uint32_t warp_registers = (uint32_t)align_up((uint64_t)MAX(thread_registers, 1) * WARP_SIZE, REGISTER_GRAIN);
    uint32_t warps_per_scheduler = REGISTERS_PER_BLOCK / SCHEDULERS / warp_registers;
    return warps_per_scheduler * SCHEDULERS;
}

static uint64_t volume_of(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

uint32_t limits_most_threads(const struct ptx_function *kernel, uint32_t registers)
{
    uint64_t declared = MAX(volume_of(kernel->max_threads), volume_of(kernel->required_threads));
    uint64_t allowed = MIN(warps_that_registers_allow(registers) * WARP_SIZE, MOST_BLOCK_THREADS);
    return (uint32_t)(declared ? MIN(declared, allowed) : allowed);
}

uint32_t limits_occupancy(const struct gpu_model *model, const struct kernel_facts *facts, uint64_t threads,
                          uint64_t dynamic_shared)
{
    if (!threads || threads > MOST_BLOCK_THREADS || dynamic_shared > model->shared_per_block)
        return 0;

    uint64_t block_warps = align_up(threads, WARP_SIZE) / WARP_SIZE;
    uint64_t most_warps =
        MIN(model->threads_per_multiprocessor / WARP_SIZE, warps_that_registers_allow(facts->registers));
    uint64_t blocks = MIN(most_warps / block_warps, model->blocks_per_multiprocessor);

    uint64_t block_shared = align_up(facts->shared_bytes + dynamic_shared + model->shared_reserved, SHARED_GRAIN);
    if (block_shared)
        blocks = MIN(blocks, model->shared_per_multiprocessor / block_shared);
    return (uint32_t)blocks;
}

static bool has_no_zero(struct dim3 size)
{
    return size.x && size.y && size.z;
}

static bool is_within(struct dim3 size, struct dim3 most)
{
    return has_no_zero(size) && size.x <= most.x && size.y <= most.y && size.z <= most.z;
}

enum status limits_check_shape(struct dim3 grid, struct dim3 block)
{
    bool grid_fits = is_within(grid, (struct dim3){INT32_MAX, UINT16_MAX, UINT16_MAX});
    bool block_fits = is_within(block, (struct dim3){MOST_BLOCK_THREADS, MOST_BLOCK_THREADS, MOST_BLOCK_DEPTH}) &&
                      dim3_volume(block) <= MOST_BLOCK_THREADS;
    return grid_fits && block_fits ? SUCCESS : INVALID_CONFIGURATION;
}

static uint32_t largest_cluster(const struct gpu_model *model, const struct launch_request *launch)
{
    if (model->architecture < FIRST_WITH_CLUSTERS)
        return 1;
    return launch->large_clusters ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
}

// A cluster size whose x is zero stands for none.
static enum status check_cluster(const struct gpu_model *model, const struct loaded_kernel *kernel,
                                 struct launch_request *launch)
{
    const struct kernel_facts *facts = &kernel->facts;
    const struct ptx_function *function = kernel_describe(kernel->kernel)->function;
    if (!launch->cluster.x)
        launch->cluster = facts->required_cluster;
    else if (facts->required_cluster.x && !dim3_equal(facts->required_cluster, launch->cluster))
        return INVALID_CLUSTER_SIZE;

    struct dim3 size = launch->cluster;
    if (!size.x)
        return function->needs_cluster ? INVALID_CLUSTER_SIZE : SUCCESS;

    uint32_t largest = largest_cluster(model, launch);
    if (function->largest_cluster)
        largest = MIN(largest, function->largest_cluster);
    if (!is_within(size, (struct dim3){largest, largest, largest}) || dim3_volume(size) > largest)
        return INVALID_CLUSTER_SIZE;

    bool divides_grid = launch->grid.x % size.x == 0 && launch->grid.y % size.y == 0 && launch->grid.z % size.z == 0;
    return divides_grid ? SUCCESS : INVALID_CLUSTER_SIZE;
}

static bool meets_launch_bounds(const struct ptx_function *function, struct dim3 block)
{
    const uint32_t *required = function->required_threads;
    if (function->max_threads[0] && dim3_volume(block) > volume_of(function->max_threads))
        return false;
    return !required[0] || dim3_equal(block, (struct dim3){required[0], required[1], required[2]});
}

static bool is_resident_at_once(const struct gpu_model *model, const struct kernel_facts *facts,
                                const struct launch_request *launch)
{
    uint64_t occupancy = limits_occupancy(model, facts, dim3_volume(launch->block), launch->dynamic_shared);
    return dim3_volume(launch->grid) <= model->multiprocessors * occupancy;
}

// A product that overflows is beyond every limit, and so is the greatest number.
static uint32_t blocks_along(uint32_t clusters, uint32_t cluster_size)
{
    return (uint32_t)MIN((uint64_t)clusters * cluster_size, UINT32_MAX);
}

// A block of one thread stands for the size that the kernel requires, and with __block_size__ the grid counts clusters.
static void complete_shape(const struct ptx_function *function, struct launch_request *launch)
{
    const uint32_t *threads = function->required_threads;
    if (threads[0] && dim3_equal(launch->block, (struct dim3){1, 1, 1}))
        launch->block = (struct dim3){threads[0], threads[1], threads[2]};

    const uint32_t *cluster = function->required_cluster;
    if (function->grid_counts_clusters)
        launch->grid = (struct dim3){blocks_along(launch->grid.x, cluster[0]), blocks_along(launch->grid.y, cluster[1]),
                                     blocks_along(launch->grid.z, cluster[2])};
}

struct dim3 limits_requested_grid(const struct launch_config *config)
{
    struct dim3 grid = config->grid;
    struct dim3 cluster = config->cluster;
    if (!kernel_describe(config->kernel)->function->grid_counts_clusters || !has_no_zero(cluster))
        return grid;
    return (struct dim3){grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
}

uint32_t limits_buffer_bytes(const struct loaded_kernel *kernel)
{
    enum { WIDEST_PLAIN_ALIGNMENT = 16 };
    const struct ptx_function *function = kernel_describe(kernel->kernel)->function;
    for (size_t i = 0; i < function->parameter_count; i++)
        if (function->parameters[i]->alignment > WIDEST_PLAIN_ALIGNMENT)
            return 0;
    return kernel->facts.parameter_bytes;
}

bool limits_buffer_is_too_long(const struct loaded_kernel *kernel, const struct launch_request *launch)
{
    uint32_t needed = limits_buffer_bytes(kernel);
    return needed && launch->buffer_bytes > needed;
}

enum status limits_check_launch(const struct gpu_model *model, const struct loaded_kernel *kernel,
                                struct launch_request *launch)
{
    const struct kernel_facts *facts = &kernel->facts;
    const struct ptx_function *function = kernel_describe(kernel->kernel)->function;
    complete_shape(function, launch);

    if (limits_check_shape(launch->grid, launch->block) != SUCCESS)
        return INVALID_CONFIGURATION;
    if (launch->dynamic_shared > MIN(launch->dynamic_shared_limit, model->shared_per_block))
        return INVALID_VALUE;
    if (!meets_launch_bounds(function, launch->block))
        return INVALID_VALUE;
    if (dim3_volume(launch->block) > facts->most_threads || limits_buffer_is_too_long(kernel, launch))
        return OUT_OF_RESOURCES;
    if (launch->cooperative && !is_resident_at_once(model, facts, launch))
        return COOPERATIVE_TOO_LARGE;

    return check_cluster(model, kernel, launch);
}
