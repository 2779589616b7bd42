// Reads and updates the shadows as a launch accesses memory, with short cuts for memory that is all written.
#include "check/shadow.h"

#include "check/state.h"
#include "engine/access.h"

static inline bool all_written(const uint8_t *states, uint32_t size)
{
    if (size != sizeof(uint32_t))
        return count_written(states, size) == size;

    uint32_t four_states;
    memcpy(&four_states, states, sizeof four_states);
    return four_states == UINT32_MAX;
}

// For shared or global memory. `states` is the shadow of the byte that the access's offsets count from.
static uint32_t doubtful_in(const uint8_t *states, const struct access *access)
{
    if (access->shape == UNIFORM)
        return all_written(states + access->offsets[0], access->size) ? 0 : access->lanes;
    if (access_is_full_row(access) && all_written(states + access->offsets[0], access->size * WARP_SIZE))
        return 0;

    uint32_t doubtful = 0;
    EACH_LANE(lane, access->lanes)
        if (!all_written(states + access_offset(access, lane), access->size))
            doubtful |= lane_bit(lane);
    return doubtful;
}

// Local memory

static struct local_byte_state *local_states(const struct warp *warp, size_t offset, size_t size)
{
    struct warp_shadow *shadow = &warp->checks->shadow;
    size_t end = offset + size;

    if (UNLIKELY(end > shadow->local.count)) {
        VEC_RESERVE(shadow->local, end);
        memset(shadow->local.items + shadow->local.count, 0, (end - shadow->local.count) * sizeof *shadow->local.items);
        shadow->local.count = end;
    }
    return shadow->local.items + offset;
}

void shadow_enter(struct warp *warp, uint32_t lanes)
{
    size_t size = warp->frame->local_top - warp->frame->local_base;
    if (!size)
        return;

    struct local_byte_state *bytes = local_states(warp, warp->frame->local_base, size);
    for (size_t i = 0; i < size; i++) {
        bytes[i].unwritten |= lanes;
        bytes[i].poisoned &= ~lanes;
        bytes[i].traced &= ~lanes;
    }
}

// Makes a state the same as another in some lanes.
static void copy_lanes(struct local_byte_state *to, struct local_byte_state from, uint32_t lanes)
{
    to->unwritten = (to->unwritten & ~lanes) | (from.unwritten & lanes);
    to->poisoned = (to->poisoned & ~lanes) | (from.poisoned & lanes);
    to->traced = (to->traced & ~lanes) | (from.traced & lanes);
}

void shadow_copy_local(struct warp *warp, uint32_t to, uint32_t from, uint32_t size, uint32_t lanes)
{
    struct local_byte_state *stack = local_states(warp, 0, MAX(to, from) + size);
    for (uint32_t i = 0; i < size; i++)
        copy_lanes(&stack[to + i], stack[from + i], lanes);
}

uint32_t shadow_traced_lanes(const struct warp *warp, uint32_t offset)
{
    const struct local_byte_state *byte = local_states(warp, offset, 1);
    return byte->unwritten & byte->traced;
}

// The lanes in which any of these bytes is not written.
static inline uint32_t unwritten_lanes(const struct warp *warp, uint32_t offset, uint32_t size)
{
    const struct local_byte_state *bytes = local_states(warp, offset, size);
    uint32_t unwritten = 0;
    for (uint32_t i = 0; i < size; i++)
        unwritten |= bytes[i].unwritten;
    return unwritten;
}

static uint32_t doubtful_in_local(const struct warp *warp, const struct access *access)
{
    if (access->shape == UNIFORM)
        return unwritten_lanes(warp, access->offsets[0], access->size) & access->lanes;

    uint32_t doubtful = 0;
    EACH_LANE(lane, access->lanes)
        doubtful |= unwritten_lanes(warp, access_offset(access, lane), access->size) & lane_bit(lane);
    return doubtful;
}

static inline void define_local_lanes(const struct warp *warp, uint32_t offset, uint32_t size, uint32_t lanes)
{
    struct local_byte_state *bytes = local_states(warp, offset, size);
    for (uint32_t i = 0; i < size; i++)
        bytes[i].unwritten &= ~lanes;
}

static void define_local(const struct warp *warp, const struct access *access)
{
    if (access->shape == UNIFORM) {
        define_local_lanes(warp, access->offsets[0], access->size, access->lanes);
        return;
    }

    EACH_LANE(lane, access->lanes)
        define_local_lanes(warp, access_offset(access, lane), access->size, lane_bit(lane));
}

static void get_local(const struct warp *warp, const struct access *access, unsigned lane, uint8_t *states)
{
    const struct local_byte_state *bytes = local_states(warp, access_offset(access, lane), access->size);

    for (uint32_t i = 0; i < access->size; i++) {
        if (!has_lane(bytes[i].unwritten, lane))
            states[i] = BYTE_WRITTEN;
        else if (has_lane(bytes[i].traced, lane))
            states[i] = BYTE_TRACED;
        else
            states[i] = has_lane(bytes[i].poisoned, lane) ? BYTE_POISONED : BYTE_UNWRITTEN;
    }
}

static void set_local(const struct warp *warp, const struct access *access, unsigned lane, const uint8_t *states)
{
    struct local_byte_state *bytes = local_states(warp, access_offset(access, lane), access->size);

    for (uint32_t i = 0; i < access->size; i++) {
        struct local_byte_state state = {
            .unwritten = states[i] == BYTE_WRITTEN ? 0 : EVERY_LANE,
            .poisoned = states[i] == BYTE_POISONED ? EVERY_LANE : 0,
            .traced = states[i] == BYTE_TRACED ? EVERY_LANE : 0,
        };
        copy_lanes(&bytes[i], state, lane_bit(lane));
    }
}

// Shared memory

// The shadow of one shared variable of one block.
struct variable_shadow {
    uint8_t *states;
    uint32_t *written_prefix;
    uint32_t size;
};

static struct variable_shadow find_shared(const struct warp *warp, const struct access *access)
{
    const struct launch *launch = warp->block->cluster->launch;
    const struct kernel *kernel = launch->config.kernel;
    const struct cluster_shadow *shadow = &cluster_checks_of(warp)->shadow;
    uint16_t slot = kernel->slot_of_granule[(access->start >> SHARED_GRANULE_BITS) % SHARED_GRANULES];
    uint32_t rank = shared_owner_rank(warp->block, access->start);

    return (struct variable_shadow){
        .states = shadow->states + shared_start(warp, access),
        .written_prefix = &shadow->written_prefix[rank * kernel->shared.count + slot],
        .size = launch->shared[slot].size,
    };
}

// Most variables are soon written from end to end, and then no access needs to look at their states.
static uint32_t doubtful_in_shared(const struct warp *warp, const struct access *access)
{
    struct variable_shadow variable = find_shared(warp, access);
    uint32_t *prefix = variable.written_prefix;
    if (*prefix < variable.size)
        *prefix += (uint32_t)count_written(variable.states + *prefix, variable.size - *prefix);

    return *prefix == variable.size ? 0 : doubtful_in(variable.states, access);
}

static void set_shared(const struct warp *warp, const struct access *access, unsigned lane, const uint8_t *states)
{
    struct variable_shadow variable = find_shared(warp, access);
    uint32_t offset = access_offset(access, lane);
    memcpy(variable.states + offset, states, access->size);
    *variable.written_prefix = MIN(*variable.written_prefix, offset);
}

const uint8_t *check_shared_states(struct thread thread, uint64_t address)
{
    const struct cluster *cluster = thread.warp->block->cluster;
    const struct launch *launch = cluster->launch;
    if (!launch->observer || cluster == launch->preview || !looks_for(thread.warp, FINDING_UNINITIALIZED))
        return NULL;

    struct window window = shared_window(thread.warp, (uint32_t)address);
    struct access access = {.start = window.start, .bytes = window.bytes};
    return find_shared(thread.warp, &access).states + (address - window.start);
}

// Global memory

static uint64_t region_offset(const struct access *access, unsigned lane)
{
    return access->start - access->region->start + access_offset(access, lane);
}

// This reads the region's shadow directly, which does not show what a runner that is ahead has itself written.
static uint32_t doubtful_in_global(struct warp *warp, const struct access *access)
{
    const uint8_t *states = __atomic_load_n(&access->region->defined, __ATOMIC_ACQUIRE);
    if (!states)
        return 0;
    if (warp->runner->speculation && runner_checks_of(warp->runner)->shadow.holds_back_unwritten)
        return access->lanes;
    return doubtful_in(states + (access->start - access->region->start), access);
}

// A region that was wholly written gets a shadow again once something unwritten is copied into it.
// Gives whether it now has one.
static bool track_again(struct warp *warp, struct region *region)
{
    if (region->kind != REGION_DEVICE || !launch_checks_of(warp)->checker->host.may_track(region))
        return false;
    if (warp->runner->speculation) {
        warp->runner->must_rerun = true;
        return false;
    }

    // Other runners may look at any moment, so the shadow is filled before the region has it.
    struct region fresh = {.size = region->size};
    region_track(&fresh, true);
    if (!fresh.defined)
        return false;
    memset(fresh.defined, BYTE_WRITTEN, region->size);
    __atomic_store_n(&region->defined, fresh.defined, __ATOMIC_RELEASE);
    return true;
}

static void set_global(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states)
{
    bool is_written = all_written(states, access->size);
    if (!access->region->defined && (is_written || !track_again(warp, access->region)))
        return;

    if (!is_written && warp->runner->speculation)
        runner_checks_of(warp->runner)->shadow.holds_back_unwritten = true;
    region_access_shadow(warp, access->region, region_offset(access, lane), states, access->size, MEMORY_WRITE);
}

// Any memory

uint32_t shadow_doubtful_lanes(struct warp *warp, const struct access *access)
{
    if (access_is_local(access))
        return doubtful_in_local(warp, access);
    return access->region ? doubtful_in_global(warp, access) : doubtful_in_shared(warp, access);
}

void shadow_get(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states)
{
    if (access_is_local(access))
        get_local(warp, access, lane, states);
    else if (access->region)
        region_access_shadow(warp, access->region, region_offset(access, lane), states, access->size, MEMORY_READ);
    else
        memcpy(states, find_shared(warp, access).states + access_offset(access, lane), access->size);
}

void shadow_set(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states)
{
    if (access_is_local(access))
        set_local(warp, access, lane, states);
    else if (access->region)
        set_global(warp, access, lane, states);
    else
        set_shared(warp, access, lane, states);
}

void shadow_define(struct warp *warp, const struct access *access)
{
    if (access_is_local(access)) {
        define_local(warp, access);
        return;
    }

    uint32_t lanes = shadow_doubtful_lanes(warp, access);
    if (!lanes)
        return;

    // An access that covers one unbroken range is marked in one go, as if lane 0 made all of it.
    uint32_t size = access_is_full_row(access) ? access->size * WARP_SIZE : access->size;
    if (access_is_full_row(access) || access->shape == UNIFORM)
        lanes = lane_bit(0);

    uint8_t written[WIDEST_ACCESS * WARP_SIZE];
    memset(written, BYTE_WRITTEN, size);
    if (access->region) {
        EACH_LANE(lane, lanes)
            region_access_shadow(warp, access->region, region_offset(access, lane), written, size, MEMORY_WRITE);
    } else {
        uint8_t *states = find_shared(warp, access).states;
        EACH_LANE(lane, lanes)
            memcpy(states + access_offset(access, lane), written, size);
    }
}

// A cluster's state

static size_t states_bytes(const struct launch *launch)
{
    return (size_t)shared_stride(launch) * launch->blocks_per_cluster + WIDEST_ACCESS;
}

static size_t prefix_bytes(const struct launch *launch)
{
    return launch->config.kernel->shared.count * launch->blocks_per_cluster * sizeof(uint32_t);
}

void shadow_start(struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    struct cluster_shadow *shadow = &cluster->checks->shadow;
    if (!shadow->states) {
        shadow->states = allocate(states_bytes(launch));
        shadow->written_prefix = allocate(prefix_bytes(launch));
    }
    memset(shadow->states, BYTE_UNWRITTEN, states_bytes(launch));
    memset(shadow->written_prefix, 0, prefix_bytes(launch));

    // The driver sets up the part of shared memory that it reserves.
    const struct shared_slot *reserved = &launch->shared[RESERVED_SHARED_SLOT];
    for (size_t rank = 0; rank < launch->blocks_per_cluster; rank++)
        memset(shadow->states + rank * shared_stride(launch) + reserved->offset, BYTE_WRITTEN, reserved->size);

    for (uint32_t i = 0; i < launch->warps_per_cluster; i++) {
        cluster->checks->warps[i].shadow.local.count = 0;
        shadow_enter(&cluster->warps[i], EVERY_LANE);
    }
}

void shadow_unshare(struct cluster *cluster)
{
    struct cluster_shadow *shadow = &cluster->checks->shadow;
    shadow->states = copy_of(shadow->states, states_bytes(cluster->launch));
    shadow->written_prefix = copy_of(shadow->written_prefix, prefix_bytes(cluster->launch));

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        VEC_UNSHARE(cluster->checks->warps[i].shadow.local);
}

void shadow_release(struct cluster *cluster)
{
    free(cluster->checks->shadow.states);
    free(cluster->checks->shadow.written_prefix);
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        VEC_FREE(cluster->checks->warps[i].shadow.local);
}
