// Keeps the regions in an array that is sorted by address, and searches it by halves.
#include "engine/memory_map.h"

#include <sys/mman.h>

enum {
    FREED_REGIONS_KEPT = 16384,
    WORTH_MAPPING = 1 << 16, // A shadow this large is mapped, so that it takes memory only where it is written.
};

// Gives null if there is no room.
static uint8_t *create_shadow(uint64_t size)
{
    if (size < WORTH_MAPPING)
        return allocate_rows(size);

    void *shadow = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return shadow == MAP_FAILED ? NULL : shadow;
}

void region_track(struct region *region, bool tracked)
{
    if (region->defined && region->size >= WORTH_MAPPING)
        munmap(region->defined, region->size);
    else
        free(region->defined);

    region->defined = tracked ? create_shadow(region->size) : NULL;
}

// An empty region still owns the address that it starts at.
static uint64_t owned_size(const struct region *region)
{
    return MAX(region->size, 1);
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
    annotations_deinit(&map->annotations);
    permissions_deinit(&map->permissions);
    pthread_rwlock_destroy(&map->lock);
}

// How many regions start at or below the address.
static size_t count_up_to(const struct memory_map *map, uint64_t address)
{
    return COUNT_BEFORE(i, map->regions.count, map->regions.items[i]->start <= address);
}

// Forgets the freed regions whose addresses a new one takes, and gives the index at which that one belongs.
static size_t make_room_for(struct memory_map *map, const struct region *region)
{
    size_t index = count_up_to(map, region->start + owned_size(region) - 1);

    for (; index > 0; index--) {
        struct region *old = map->regions.items[index - 1];
        if (!old->freed || old->start + owned_size(old) <= region->start)
            break;

        VEC_REMOVE(map->regions, index - 1);
        map->freed_count--;
        region_track(old, false);
        free(old);
    }
    return index;
}

struct region *memory_map_add(struct memory_map *map, struct region region)
{
    struct region *added = NEW(struct region);
    *added = region;

    pthread_rwlock_wrlock(&map->lock);
    map->serial++;
    added->serial = map->serial;
    size_t index = make_room_for(map, added);
    VEC_INSERT(map->regions, index, added);
    pthread_rwlock_unlock(&map->lock);
    return added;
}

void memory_map_set_freed(struct memory_map *map, struct region *region, bool freed)
{
    pthread_rwlock_wrlock(&map->lock);
    if (freed && !region->freed)
        map->freed_count++;
    else if (!freed && region->freed)
        map->freed_count--;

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
        bool is_old = map->serial - (*region)->serial > FREED_REGIONS_KEPT;
        if ((*region)->freed && is_old) {
            map->freed_count--;
            free(*region);
        } else {
            map->regions.items[kept] = *region;
            kept++;
        }
    }
    map->regions.count = kept;
}

struct region *memory_map_find(struct memory_map *map, uint64_t address)
{
    pthread_rwlock_rdlock(&map->lock);
    size_t index = count_up_to(map, address);
    struct region *region = index ? map->regions.items[index - 1] : NULL;
    bool holds = region && !region->freed && address - region->start < owned_size(region);
    pthread_rwlock_unlock(&map->lock);

    return holds ? region : NULL;
}

struct region *memory_map_nearest(struct memory_map *map, uint64_t address)
{
    pthread_rwlock_rdlock(&map->lock);
    size_t index = count_up_to(map, address);
    struct region *below = index ? map->regions.items[index - 1] : NULL;
    struct region *above = index < map->regions.count ? map->regions.items[index] : NULL;
    pthread_rwlock_unlock(&map->lock);

    if (!below)
        return above;
    if (!above)
        return below;
    return region_distance(below, address) <= region_distance(above, address) ? below : above;
}

bool memory_map_overlaps(struct memory_map *map, uint64_t start, uint64_t size)
{
    bool found = false;

    pthread_rwlock_rdlock(&map->lock);
    for (size_t index = count_up_to(map, start + size - 1); index > 0 && !found; index--) {
        const struct region *region = map->regions.items[index - 1];
        if (region->start + region->size <= start)
            break;
        found = !region->freed;
    }
    pthread_rwlock_unlock(&map->lock);
    return found;
}
