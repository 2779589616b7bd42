#include "device/real/discovery.h"

#include "device/memory.h"
#include "device/real/commands.h"
#include "device/real/state.h"
#include "device/real/view.h"

// No memory lies this low, so the driver is not asked about a null pointer or a small integer.
enum { LOWEST_ADDRESS = 1 << 20 };

static bool is_scratch(const struct held_launch *hold, uint64_t start)
{
    VEC_EACH(copy, hold->copies)
        if (copy->scratch.address == start)
            return true;
    VEC_EACH(snapshot, hold->segments.snapshots)
        if (snapshot->scratch.address == start)
            return true;
    return hold->scout_table.address == start || hold->moved_maps.address == start;
}

// The driver also knows of memory that the program may not use.
static bool is_off_limits(struct real_gpu *real, struct memory_info memory)
{
    struct memory_map *map = &real->process->gpu.memory;
    const struct region *nearest = memory_map_nearest(map, memory.address);

    // The tap gives an allocation a margin, and keeps it in quarantine when the program frees it.
    bool is_margin = memory_map_overlaps(map, memory.address, memory.size);
    bool is_in_quarantine = nearest && nearest->start == memory.address && !(nearest->flags & REGION_NOT_OWNED);
    return is_margin || is_in_quarantine || is_scratch(&real->hold, memory.address);
}

static struct region *ask_driver(struct real_gpu *real, uint64_t address)
{
    if (CALL_DRIVER(real, cuMemGetAddressRange_v2, word_address(real, 0), word_address(real, 1), address) != SUCCESS)
        return NULL;

    const uint64_t *words = shared_words(real);
    struct memory_info memory = {.address = words[0], .size = words[1], .flags = REGION_NOT_OWNED};
    if (address - memory.address >= memory.size || is_off_limits(real, memory))
        return NULL;

    struct region *region = remote_region_add(real, memory, REGION_DEVICE);
    VEC_PUSH(real->hold.discovered, region);
    return region;
}

// The caller holds the command lock. Another thread may have found the region meanwhile.
static struct region *find_or_ask(struct real_gpu *real, uint64_t address)
{
    struct number_map *missing_pages = &real->hold.missing_pages;
    uint64_t page = address / HOST_PAGE_SIZE;
    struct region *region = memory_map_find(&real->process->gpu.memory, address);
    if (region || address < LOWEST_ADDRESS || number_map_get(missing_pages, page))
        return region;

    region = ask_driver(real, address);
    if (!region)
        number_map_put(missing_pages, page, real); // Any value but null will do.
    return region;
}

struct region *discover_region(void *context, uint64_t address)
{
    struct real_gpu *real = real_gpu_of(context);
    pthread_mutex_lock(&real->command_lock);
    struct region *region = find_or_ask(real, address);
    pthread_mutex_unlock(&real->command_lock);
    return region;
}

void discovery_forget(struct real_gpu *real)
{
    VEC_EACH(region, real->hold.discovered)
        memory_free(real->process, *region);
    VEC_FREE(real->hold.discovered);
    number_map_release(&real->hold.missing_pages);
}
