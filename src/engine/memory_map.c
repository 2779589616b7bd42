#include "engine/memory_map.h"

#include <sys/mman.h>

enum { FREED_REGIONS_KEPT = 16384, WORTH_MAPPING = 1 << 16 };

// A large one is mapped, so that it takes memory only where it is written.
void region_track(struct region *region, bool tracked)
{
    bool mapped = region->size >= WORTH_MAPPING;
    if (region->defined && mapped)
        munmap(region->defined, region->size);
    else
        free(region->defined);
    void *plane =
        !tracked ? NULL
        : mapped ? mmap(NULL, region->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                 : allocate_rows(region->size);
    region->defined = plane == MAP_FAILED ? NULL : plane;
}

void memory_map_init(struct memory_map *map)
{
    *map = (struct memory_map){0};
    pthread_rwlock_init(&map->lock, NULL);
}

void memory_map_deinit(struct memory_map *map)
{
    VEC_EACH(region, map->regions) {
        if ((*region)->kind == REGION_HEAP)
            free((*region)->bytes);
        region_track(*region, false);
        free(*region);
    }
    VEC_FREE(map->regions);
    pthread_rwlock_destroy(&map->lock);
}

// How many regions start at or below the address.
static size_t count_up_to(const struct memory_map *map, uint64_t address)
{
    size_t low = 0, high = map->regions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (map->regions.items[middle]->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct region *memory_map_add(struct memory_map *map, struct region region)
{
    struct region *added = NEW(struct region);
    pthread_rwlock_wrlock(&map->lock);
    *added = region;
    added->serial = ++map->serial;
    size_t index = count_up_to(map, region.start + MAX(region.size, 1) - 1);
    for (; index > 0; index--) { // Freed regions at these addresses are forgotten.
        struct region *old = map->regions.items[index - 1];
        if (!old->freed || old->start + MAX(old->size, 1) <= region.start)
            break;
        VEC_REMOVE(map->regions, index - 1);
        map->freed_count--;
        region_track(old, false);
        free(old);
    }
    VEC_INSERT(map->regions, index, added);
    pthread_rwlock_unlock(&map->lock);
    return added;
}

void memory_map_set_freed(struct memory_map *map, struct region *region, bool freed)
{
    pthread_rwlock_wrlock(&map->lock);
    map->freed_count += (size_t)freed - region->freed;
    region->freed = freed;
    map->generation++;
    pthread_rwlock_unlock(&map->lock);
}

void memory_map_prune(struct memory_map *map)
{
    if (map->freed_count < MAX(2 * (size_t)FREED_REGIONS_KEPT, map->regions.count / 2))
        return;
    size_t kept = 0;
    VEC_EACH(region, map->regions) {
        if ((*region)->freed && map->serial - (*region)->serial > FREED_REGIONS_KEPT) {
            map->freed_count--;
            free(*region);
        } else {
            map->regions.items[kept++] = *region;
        }
    }
    map->regions.count = kept;
}

struct region *memory_map_find(struct memory_map *map, uint64_t address)
{
    pthread_rwlock_rdlock(&map->lock);
    size_t index = count_up_to(map, address);
    struct region *region = index ? map->regions.items[index - 1] : NULL;
    if (region && (region->freed || address - region->start >= MAX(region->size, 1)))
        region = NULL;
    pthread_rwlock_unlock(&map->lock);
    return region;
}

struct region *memory_map_nearest(struct memory_map *map, uint64_t address)
{
    pthread_rwlock_rdlock(&map->lock);
    size_t index = count_up_to(map, address);
    struct region *below = index ? map->regions.items[index - 1] : NULL;
    struct region *above = index < map->regions.count ? map->regions.items[index] : NULL;
    pthread_rwlock_unlock(&map->lock);
    return !above || (below && region_distance(below, address) <= region_distance(above, address)) ? below : above;
}

bool memory_map_overlaps(struct memory_map *map, uint64_t start, uint64_t size)
{
    pthread_rwlock_rdlock(&map->lock);
    bool found = false;
    for (size_t index = count_up_to(map, start + size - 1); index > 0 && !found; index--) {
        const struct region *region = map->regions.items[index - 1];
        if (region->start + region->size <= start)
            break;
        found = !region->freed;
    }
    pthread_rwlock_unlock(&map->lock);
    return found;
}
