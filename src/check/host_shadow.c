// Keeps the shadows of global memory up to date between launches, as the host copies and fills it.
#include "check/check.h"
#include "check/shadow.h"

enum { EFFORT_PER_REGION = 256 }; // What it costs to look at a region at all, in bytes.

static void region_define(struct region *region, uint64_t offset, uint64_t size)
{
    if (size == region->size)
        region_track(region, false);
    else if (region->defined)
        memset(region->defined + offset, BYTE_WRITTEN, size);
}

void region_define_as(struct region *region, uint64_t offset, const struct region *from, uint64_t from_offset,
                      uint64_t size)
{
    if (!from || !from->defined)
        region_define(region, offset, size);
    else if (region->defined)
        memmove(region->defined + offset, from->defined + from_offset, size);
}

void regions_settle(struct memory_map *map, uint64_t effort)
{
    for (size_t i = 0; i < map->regions.count && effort > EFFORT_PER_REGION; i++) {
        struct region *region = map->regions.items[i];
        effort -= EFFORT_PER_REGION;
        if (!region->defined || region->size > effort)
            continue;

        size_t written = count_written(region->defined, region->size);
        effort -= written;
        if (written == region->size)
            region_track(region, false);
    }
}
