// Which bytes of global, shared and local memory have been written.
#include "check/watch.h"
#include "engine/access.h"

// How many bytes from the start are written.
static size_t written_prefix(const uint8_t *states, size_t size)
{
    size_t done = 0;
    for (uint64_t word; done + sizeof word <= size && (memcpy(&word, states + done, sizeof word), !~word);)
        done += sizeof word;
    while (done < size && states[done] == BYTE_WRITTEN)
        done++;
    return done;
}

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
    enum { EFFORT_PER_REGION = 256 };
    for (size_t i = 0; i < map->regions.count && effort > EFFORT_PER_REGION; i++, effort -= EFFORT_PER_REGION) {
        struct region *region = map->regions.items[i];
        if (!region->defined || region->size > effort - EFFORT_PER_REGION)
            continue;
        size_t written = written_prefix(region->defined, region->size);
        effort -= written;
        if (written == region->size)
            region_track(region, false);
    }
}

static size_t shared_bytes(const struct launch *launch)
{
    return align_up(launch->shared_extent, 16) * launch->blocks_per_cluster;
}

static size_t prefix_bytes(const struct launch *launch)
{
    return launch->config.kernel->shared.count * launch->blocks_per_cluster * sizeof(uint32_t);
}

static struct local_byte *local_bytes(const struct warp *warp, size_t offset, size_t size)
{
    struct warp_checks *watch = warp->checks;
    if (UNLIKELY(offset + size > watch->local.count)) {
        VEC_RESERVE(watch->local, offset + size);
        memset(watch->local.items + watch->local.count, 0,
               (offset + size - watch->local.count) * sizeof(struct local_byte));
        watch->local.count = offset + size;
    }
    return watch->local.items + offset;
}

void shadow_enter(struct warp *warp, uint32_t lanes)
{
    size_t size = warp->frame->local_top - warp->frame->local_base;
    struct local_byte *bytes = size ? local_bytes(warp, warp->frame->local_base, size) : NULL;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (struct local_byte){bytes[i].unwritten | lanes, bytes[i].poisoned & ~lanes};
}

void shadow_start(struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    struct cluster_checks *watch = cluster->checks;
    if (!watch->shared) {
        watch->shared = allocate(shared_bytes(launch) + LARGEST_ACCESS);
        watch->written_prefix = allocate(prefix_bytes(launch));
    }
    memset(watch->shared, BYTE_UNWRITTEN, shared_bytes(launch));
    memset(watch->written_prefix, 0, prefix_bytes(launch));
    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) // The driver sets its own part up.
        memset(watch->shared + rank * align_up(launch->shared_extent, 16) + launch->shared[RESERVED_SHARED_SLOT].offset,
               BYTE_WRITTEN, launch->shared[RESERVED_SHARED_SLOT].size);
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++) {
        watch->warps[i].local.count = 0;
        shadow_enter(&cluster->warps[i], EVERY_LANE);
    }
}

static void *duplicate(const void *bytes, size_t size)
{
    return size ? memcpy(allocate(size), bytes, size) : NULL;
}

void shadow_clone(struct cluster *to, const struct cluster *from)
{
    struct cluster_checks *watch = to->checks;
    watch->shared = duplicate(watch->shared, shared_bytes(to->launch) + LARGEST_ACCESS);
    watch->written_prefix = duplicate(watch->written_prefix, prefix_bytes(to->launch));
    for (struct warp_checks *warp = watch->warps; warp < watch->warps + to->launch->warps_per_cluster; warp++) {
        warp->local.items = duplicate(warp->local.items, VEC_BYTES(warp->local));
        warp->local.capacity = warp->local.count;
    }
}

void shadow_release(struct cluster *cluster)
{
    free(cluster->checks->shared);
    free(cluster->checks->written_prefix);
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        VEC_FREE(cluster->checks->warps[i].local);
}

struct shared_view {
    uint8_t *states;
    uint32_t *prefix, size;
};

static struct shared_view view_shared(const struct warp *warp, const struct access *access)
{
    const struct cluster *cluster = warp->block->cluster;
    const struct kernel *kernel = cluster->launch->config.kernel;
    uint32_t rank, start = shared_start(warp, access, &rank);
    uint16_t slot = kernel->slot_of_granule[(access->start >> SHARED_GRANULE_BITS) % SHARED_GRANULES];
    return (struct shared_view){cluster->checks->shared + start,
                                &cluster->checks->written_prefix[rank * kernel->shared.count + slot],
                                cluster->launch->shared[slot].size};
}

const uint8_t *check_shared_states(struct thread thread, uint64_t address)
{
    struct window window = shared_window(thread.warp, (uint32_t)address);
    const struct cluster *cluster = thread.warp->block->cluster;
    if (!cluster->launch->observer || cluster == cluster->launch->preview || !cluster->checks->shared ||
        !looks_for(thread.warp, FINDING_UNINITIALIZED))
        return NULL;
    return view_shared(thread.warp, &(struct access){window.start, window.bytes}).states + (address - window.start);
}

static inline bool all_written(const uint8_t *states, uint32_t size)
{
    uint32_t word;
    if (size != sizeof word)
        return written_prefix(states, size) == size;
    memcpy(&word, states, sizeof word);
    return !~word;
}

static uint32_t doubtful_in(const uint8_t *states, const struct access *access)
{
    uint32_t doubtful = 0;
    if (access->shape == UNIFORM)
        return all_written(states + access->offsets[0], access->size) ? 0 : access->lanes;
    if (access->shape == CONSECUTIVE && access->lanes == EVERY_LANE &&
        all_written(states + access->offsets[0], access->size * WARP_SIZE))
        return 0;
    EACH_LANE(lane, access->lanes)
        doubtful |= (uint32_t)!all_written(states + access_offset(access, lane), access->size) << lane;
    return doubtful;
}

static uint32_t doubtful_in_local(const struct warp *warp, const struct access *access)
{
    uint32_t doubtful = 0;
    EACH_LANE(lane, access->shape == UNIFORM ? 1 : access->lanes) {
        const struct local_byte *bytes = local_bytes(warp, access_offset(access, lane), access->size);
        uint32_t unwritten = 0;
        for (uint32_t i = 0; i < access->size; i++)
            unwritten |= bytes[i].unwritten;
        doubtful |= unwritten & (access->shape == UNIFORM ? access->lanes : 1U << lane);
    }
    return doubtful;
}

static uint64_t region_offset(const struct access *access, unsigned lane)
{
    return access->start - access->region->start + access_offset(access, lane);
}

// While a runner is ahead, memory does not show what it has written itself, so this may name too many.
uint32_t shadow_doubtful_lanes(struct warp *warp, const struct access *access)
{
    if (is_local(access))
        return doubtful_in_local(warp, access);
    if (access->region) {
        const uint8_t *states = __atomic_load_n(&access->region->defined, __ATOMIC_ACQUIRE);
        if (states && warp->runner->speculation && runner_watch_of(warp->runner)->unwrites)
            return access->lanes;
        return states ? doubtful_in(states + (access->start - access->region->start), access) : 0;
    }
    struct shared_view view = view_shared(warp, access);
    if (*view.prefix < view.size)
        *view.prefix += (uint32_t)written_prefix(view.states + *view.prefix, view.size - *view.prefix);
    return *view.prefix == view.size ? 0 : doubtful_in(view.states, access);
}

void shadow_get(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states)
{
    if (is_local(access)) {
        const struct local_byte *bytes = local_bytes(warp, access_offset(access, lane), access->size);
        for (uint32_t i = 0; i < access->size; i++)
            states[i] = !(bytes[i].unwritten >> lane & 1) ? BYTE_WRITTEN : bytes[i].poisoned >> lane & 1;
    } else if (access->region) {
        region_access_shadow(warp, access->region, region_offset(access, lane), states, access->size, MEMORY_READ);
    } else {
        memcpy(states, view_shared(warp, access).states + access_offset(access, lane), access->size);
    }
}

// A region that was wholly written is tracked again once something unwritten is copied into it.
static bool track_again(struct warp *warp, struct region *region)
{
    if (region->kind != REGION_DEVICE || !launch_watch_of(warp)->checker->host.may_track(region))
        return false;
    if (warp->runner->speculation) {
        warp->runner->must_rerun = true;
        return false;
    }
    struct region fresh = {.size = region->size};
    region_track(&fresh, true);
    if (fresh.defined)
        __atomic_store_n(&region->defined, memset(fresh.defined, BYTE_WRITTEN, region->size), __ATOMIC_RELEASE);
    return fresh.defined;
}

void shadow_set(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states)
{
    uint32_t offset = access_offset(access, lane), bit = 1U << lane;
    bool unwrites = !all_written(states, access->size);
    if (is_local(access)) {
        struct local_byte *bytes = local_bytes(warp, offset, access->size);
        for (uint32_t i = 0; i < access->size; i++)
            bytes[i] = (struct local_byte){(bytes[i].unwritten & ~bit) | (states[i] != BYTE_WRITTEN ? bit : 0),
                                           (bytes[i].poisoned & ~bit) | (states[i] == BYTE_POISONED ? bit : 0)};
    } else if (!access->region) {
        struct shared_view view = view_shared(warp, access);
        memcpy(view.states + offset, states, access->size);
        *view.prefix = MIN(*view.prefix, offset);
    } else if (access->region->defined || (unwrites && track_again(warp, access->region))) {
        runner_watch_of(warp->runner)->unwrites |= unwrites && warp->runner->speculation;
        region_access_shadow(warp, access->region, region_offset(access, lane), states, access->size, MEMORY_WRITE);
    }
}

static void define_local(const struct warp *warp, const struct access *access)
{
    EACH_LANE(lane, access->shape == UNIFORM ? 1 : access->lanes) {
        struct local_byte *bytes = local_bytes(warp, access_offset(access, lane), access->size);
        uint32_t others = ~(access->shape == UNIFORM ? access->lanes : 1U << lane);
        for (uint32_t i = 0; i < access->size; i++)
            bytes[i].unwritten &= others;
    }
}

void shadow_define(struct warp *warp, const struct access *access)
{
    if (is_local(access)) {
        define_local(warp, access);
        return;
    }
    uint32_t lanes = shadow_doubtful_lanes(warp, access), size = access->size;
    if (!lanes)
        return;
    if (access->shape == UNIFORM || (access->shape == CONSECUTIVE && access->lanes == EVERY_LANE)) {
        size *= access->shape == UNIFORM ? 1 : WARP_SIZE;
        lanes = 1;
    }
    uint8_t written[LARGEST_ACCESS * WARP_SIZE], *shared = access->region ? NULL : view_shared(warp, access).states;
    memset(written, BYTE_WRITTEN, size);
    EACH_LANE(lane, lanes) {
        if (shared)
            memcpy(shared + access_offset(access, lane), written, size);
        else
            region_access_shadow(warp, access->region, region_offset(access, lane), written, size, MEMORY_WRITE);
    }
}

void shadow_copy_local(struct warp *warp, uint32_t to, uint32_t from, uint32_t size, uint32_t lanes)
{
    struct local_byte *all = local_bytes(warp, 0, MAX(to, from) + size);
    for (uint32_t i = 0; i < size; i++)
        all[to + i] = (struct local_byte){(all[to + i].unwritten & ~lanes) | (all[from + i].unwritten & lanes),
                                          (all[to + i].poisoned & ~lanes) | (all[from + i].poisoned & lanes)};
}
