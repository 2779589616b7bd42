// Fills a runner's cache of windows on global memory, which is the slow path of an access.
#include "engine/runner.h"

#include "engine/launch_state.h"
#include "engine/speculation.h"

// Offsets in a window have 32 bits, so a larger region is seen a part at a time. A part starts at a page's boundary.
#define LARGEST_WINDOW (UINT64_C(1) << 31)
#define WINDOW_ALIGNMENT UINT64_C(4096)

void runner_forget_windows(struct runner *runner)
{
    memset(runner->addresses, 0, sizeof runner->addresses);
    memset(runner->windows, 0, sizeof runner->windows);
    runner->map_generation = runner->launch->gpu->memory.generation;
}

static struct region *find_region(struct launch *launch, uint64_t address)
{
    if (in_window(address, PARAMETER_WINDOW))
        return &launch->parameters;

    struct gpu *gpu = launch->gpu;
    struct region *region = memory_map_find(&gpu->memory, address);
    if (!region && gpu->discover)
        return gpu->discover(gpu->context, address);
    return region;
}

// Every runner reads this word, so it is written only when that changes it.
static void note_written(struct launch *launch, const struct region *region)
{
    if (!(launch->written_regions & region_class(region)))
        launch->written_regions |= region_class(region);
}

// Gives a window's `allows`, and notes what the runner may then do unseen.
static uint32_t grant_accesses(struct runner *runner, const struct region *region, uint32_t mode)
{
    bool is_read_only = region->kind == REGION_CONSTANT;
    uint32_t allows = 0;

    if (mode & MEMORY_WRITE && !is_read_only) {
        note_written(runner->launch, region);
        allows |= MEMORY_GLOBAL;
        if (!runner->speculation)
            allows |= MEMORY_WRITE;
    }

    if (!runner->speculation || is_read_only || speculation_may_read(runner->speculation, runner->launch, region))
        allows |= MEMORY_READ;
    return allows;
}

void runner_open_window(struct runner *runner, struct window *window, uint64_t address, uint32_t mode)
{
    struct gpu *gpu = runner->launch->gpu;
    struct region *region = find_region(runner->launch, address);
    *window = (struct window){0};
    if (!region || address - region->start >= region->size)
        return;

    // The window is on the part of the region whose bytes are here.
    uint64_t first = 0;
    uint64_t size = region->size;
    if (region->kind == REGION_REGISTERED)
        gpu->fetch(gpu->context, region);
    if (region->is_remote && !gpu->bring(gpu->context, region, address, mode & MEMORY_WRITE, &first, &size))
        return;
    if (region->is_observed)
        gpu->note_use(gpu->context, region, address - region->start, &first, &size);

    // If that part is very large, the window has the address in its middle.
    uint64_t end = first + size;
    uint64_t offset = address - region->start;
    if (offset - first > LARGEST_WINDOW / 2)
        first = (offset - LARGEST_WINDOW / 2) & ~(WINDOW_ALIGNMENT - 1);

    *window = (struct window){
        .start = region->start + first,
        .bytes = region->bytes + first,
        .size = (uint32_t)MIN(end - first, LARGEST_WINDOW),
        .allows = grant_accesses(runner, region, mode),
        .region = region,
    };
}
