#include "engine/access.h"

#include "engine/observer.h"

#define LARGEST_WINDOW (UINT64_C(1) << 31)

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
    struct region *region = memory_map_find(&launch->gpu->memory, address);
    return region || !launch->gpu->discover ? region : launch->gpu->discover(launch->gpu->context, address);
}

static bool is_read_only(const struct region *region)
{
    return region->kind == REGION_CONSTANT;
}

static void note_written(struct launch *launch, const struct region *region)
{
    if (!(launch->written_regions & region_class(region)))
        launch->written_regions |= region_class(region);
}

// A window's MEMORY_GLOBAL bit says that writes are permitted, though they may have to go through the speculation.
void runner_open_window(struct runner *runner, struct window *window, uint64_t address, uint32_t mode)
{
    struct launch *launch = runner->launch;
    struct region *region = find_region(launch, address);
    *window = (struct window){0};

    if (!region || address - region->start >= region->size)
        return;
    if (region->kind == REGION_REGISTERED)
        launch->gpu->fetch(launch->gpu->context, region);
    uint64_t skipped = 0, size = region->size, half = LARGEST_WINDOW / 2;
    if (region->is_remote &&
        !launch->gpu->bring(launch->gpu->context, region, address, mode & MEMORY_WRITE, &skipped, &size))
        return;
    uint64_t end = skipped + size;
    if (address - region->start - skipped > half)
        skipped = (address - region->start - half) & ~UINT64_C(0xfff);
    *window = (struct window){region->start + skipped, region->bytes + skipped,
                              (uint32_t)MIN(end - skipped, LARGEST_WINDOW), 0, region};
    if (mode & MEMORY_WRITE && !is_read_only(region)) {
        note_written(launch, region);
        window->allows |= MEMORY_GLOBAL | (runner->speculation ? 0 : MEMORY_WRITE);
    }
    if (!runner->speculation || is_read_only(region) || speculation_may_read(runner->speculation, launch, region))
        window->allows |= MEMORY_READ;
}

static bool window_holds(const struct window *window, uint64_t address, uint32_t size)
{
    return size <= window->size && address - window->start <= window->size - size;
}

static uint8_t *locate_global(struct runner *runner, uint64_t address, uint32_t size, uint32_t mode,
                              enum fault_kind *why)
{
    struct window *window = runner_window(runner, address);
    bool writes = mode & MEMORY_WRITE;
    if (!window_holds(window, address, size) || (writes && !(window->allows & MEMORY_GLOBAL)))
        runner_open_window(runner, window, address, mode);
    if (!window_holds(window, address, size))
        return NULL;
    if (writes && !(window->allows & MEMORY_GLOBAL)) {
        *why = FAULT_READ_ONLY;
        return NULL;
    }
    uint8_t *home = window->bytes + (address - window->start);
    if (mode & MEMORY_PROBE)
        return home;
    if (runner->speculation && (writes || !(window->allows & MEMORY_READ)))
        return speculation_touch(runner->speculation, window->region, home, size, mode);
    if (writes)
        history_save(runner->launch, window->region, home, size);
    return home;
}

static uint32_t space_of(uint64_t address)
{
    if (in_window(address, SHARED_WINDOW))
        return MEMORY_SHARED;
    return in_window(address, LOCAL_WINDOW) ? MEMORY_LOCAL : MEMORY_GLOBAL;
}

static uint32_t stack_top(const struct warp *warp, unsigned lane)
{
    for (uint32_t i = 0; i < warp->group_count; i++)
        if (warp->groups[i].lanes >> lane & 1)
            return warp->frames.items[warp->groups[i].frame].local_top;
    return 0;
}

// The access must not cross a multiple of 16, nor in local memory a multiple of 4 unless it is aligned.
static uint8_t *locate(struct warp *warp, unsigned lane, uint64_t address, uint32_t size, uint32_t mode,
                       enum fault_kind *why)
{
    uint32_t space = space_of(address);
    *why = mode & space ? FAULT_ADDRESS : FAULT_WRONG_SPACE;
    if (!(mode & space))
        return NULL;
    if (space == MEMORY_GLOBAL)
        return locate_global(warp->runner, address, size, mode, why);
    if (space == MEMORY_SHARED) {
        struct window window = shared_window(warp, (uint32_t)address);
        return window_holds(&window, address, size) ? window.bytes + (address - window.start) : NULL;
    }
    uint64_t offset = address - LOCAL_WINDOW - LOCAL_FLOOR;
    uint32_t top = stack_top(warp, lane);
    return offset < top && offset + size <= top ? local_byte(warp, lane, (uint32_t)offset) : NULL;
}

// Gives whether the access is forgiven. Otherwise the warp has stopped, unless there is no op.
static bool go_wrong(struct warp *warp, const struct op *op, unsigned lane, enum fault_kind why, uint64_t address,
                     size_t size, uint32_t mode)
{
    enum access_kind access = !(mode & MEMORY_WRITE) ? ACCESS_READ : mode & MEMORY_READ ? ACCESS_ATOMIC : ACCESS_WRITE;
    struct fault fault = {.kind = why, .access = access, .address = address, .size = (uint32_t)size};
    if (op && observer_of(warp) && observer_of(warp)->forgive(warp, op, lane, &fault)) {
        memset(warp->runner->void_bytes, 0, sizeof warp->runner->void_bytes);
        return true;
    }
    if (op)
        warp_fault(warp, op, lane, fault);
    return false;
}

// The address must be good.
static struct window window_at(struct warp *warp, uint64_t address)
{
    if (in_window(address, SHARED_WINDOW))
        return shared_window(warp, (uint32_t)address);
    if (in_window(address, LOCAL_WINDOW))
        return (struct window){LOCAL_WINDOW + LOCAL_FLOOR, warp->local, LARGEST_STACK};
    struct window *window = runner_window(warp->runner, address);
    if (!window_holds(window, address, 1))
        runner_open_window(warp->runner, window, address, MEMORY_READ);
    return *window;
}

// One event for each object.
static bool observe_lanes(struct warp *warp, const struct op *op, uint32_t lanes, const uint64_t *addresses,
                          uint32_t size, uint32_t mode)
{
    while (lanes) {
        uint32_t offsets[WARP_SIZE] = {0};
        struct window window = window_at(warp, addresses[first_lane(lanes)]);
        struct access access = {window.start, window.bytes, window.region, offsets, SCATTERED, 0, size, mode};
        EACH_LANE(lane, lanes) {
            offsets[lane] = (uint32_t)(addresses[lane] - window.start);
            access.lanes |= (uint32_t)(lane == first_lane(lanes) || window_holds(&window, addresses[lane], size))
                            << lane;
        }
        if (!observe_access(warp, op, &access))
            return false;
        lanes &= ~access.lanes;
    }
    return !warp_was_alarmed(warp, op);
}

// Takes forgiven lanes out of the set.
static bool locate_lanes(struct warp *warp, const struct op *op, uint32_t *lanes, const uint64_t *addresses,
                         uint32_t size, uint32_t mode, struct lane_bytes *result)
{
    if (warp->runner->speculation)
        speculation_reserve(warp->runner->speculation);
    EACH_LANE(lane, *lanes) {
        enum fault_kind why;
        result->at[lane] = locate(warp, lane, addresses[lane], size, mode, &why);
        if (result->at[lane] && !(addresses[lane] & (size - 1)))
            continue;
        if (!go_wrong(warp, op, lane, result->at[lane] ? FAULT_MISALIGNED : why, addresses[lane], size, mode))
            return false;
        result->at[lane] = warp->runner->void_bytes;
        *lanes &= ~(1U << lane);
    }
    return true;
}

bool access_lanes(struct warp *warp, const struct op *op, uint32_t lanes, const uint64_t *addresses, uint32_t size,
                  uint32_t mode, struct lane_bytes *result)
{
    uint32_t local = 0, shared = 0;
    EACH_LANE(lane, lanes) {
        local |= (uint32_t)in_window(addresses[lane], LOCAL_WINDOW) << lane;
        shared |= (uint32_t)in_window(addresses[lane], SHARED_WINDOW) << lane;
    }
    result->local_lanes = local;
    result->global_lanes = lanes & ~local & ~shared;
    if (mode & MEMORY_VOLATILE && result->global_lanes && warp_must_wait(warp, op))
        return false;
    // A write held back is marked as it is located, so none is located until it is certain to be made.
    bool holds_back = warp->runner->speculation && mode & MEMORY_WRITE && result->global_lanes;
    if (!locate_lanes(warp, op, &lanes, addresses, size, holds_back ? mode | MEMORY_PROBE : mode, result) ||
        (warp->observed & mode && !observe_lanes(warp, op, lanes, addresses, size, mode)))
        return false;
    // An observer's use of the speculation may have moved what was located.
    bool again = holds_back || (warp->observed && warp->runner->speculation && result->global_lanes);
    return !again || locate_lanes(warp, op, &lanes, addresses, size, mode, result);
}

static bool observe_part(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, uint32_t size,
                         uint32_t mode)
{
    uint64_t addresses[WARP_SIZE];
    enum fault_kind why;
    addresses[lane] = address;
    return !locate(warp, lane, address, size, mode | MEMORY_PROBE, &why) ||
           observe_lanes(warp, op, 1U << lane, addresses, size, mode);
}

bool access_copy(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, void *bytes, size_t size,
                 uint32_t mode)
{
    uint32_t unit = in_window(address, LOCAL_WINDOW) ? 4 : 16;
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, unit - (address + done) % unit);
        if (op && warp->observed & mode && !(mode & MEMORY_PROBE) &&
            !observe_part(warp, op, lane, address + done, (uint32_t)part, mode))
            return false;
        if (warp->runner->speculation)
            speculation_reserve(warp->runner->speculation);
        enum fault_kind why;
        uint8_t *at = locate(warp, lane, address + done, (uint32_t)part, mode, &why);
        if (!at && (!go_wrong(warp, op, lane, why, address + done, part, mode) || warp_was_alarmed(warp, op)))
            return false;
        at = at ? at : warp->runner->void_bytes;
        if (mode & MEMORY_PROBE)
            continue;
        if (mode & MEMORY_WRITE)
            memcpy(at, (uint8_t *)bytes + done, part);
        else
            memcpy((uint8_t *)bytes + done, at, part);
    }
    return true;
}

void access_addresses(const struct warp *warp, slot_t slot, int64_t offset, uint64_t *addresses)
{
    const void *values = row(warp, slot);
    if (slot_width(slot) == WIDTH_64) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            addresses[lane] = ((const uint64_t *)values)[lane] + (uint64_t)offset;
        return;
    }
    // A 32-bit address wraps within the window that the offset names.
    uint64_t window = ((uint64_t)offset + (UINT64_C(1) << 31)) >> 32 << 32;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        addresses[lane] = window + (uint32_t)(((const uint32_t *)values)[lane] + (uint32_t)offset);
}

void lane_bytes_read(const struct lane_bytes *bytes, unsigned lane, void *to, uint32_t size)
{
    size_t stride = bytes->local_lanes >> lane & 1 ? WARP_SIZE : 1;
    if (size < 4)
        memcpy(to, bytes->at[lane], size);
    for (size_t done = 0; done + 4 <= size; done += 4)
        memcpy((uint8_t *)to + done, bytes->at[lane] + done * stride, 4);
}

void lane_bytes_write(const struct lane_bytes *bytes, unsigned lane, const void *from, uint32_t size)
{
    size_t stride = bytes->local_lanes >> lane & 1 ? WARP_SIZE : 1;
    if (size < 4 || stride == 1)
        memcpy(bytes->at[lane], from, size);
    else
        for (size_t done = 0; done < size; done += 4)
            memcpy(bytes->at[lane] + done * stride, (const uint8_t *)from + done, 4);
}

const struct op *load_any(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    uint32_t element = op->variant, size = element * op->result_count;
    access_addresses(warp, op->args[op->result_count], op->immediate, addresses);
    if (!access_lanes(warp, op, lanes, addresses, size, op->mode, &bytes))
        return LEAVE;
    if (op->mode & MEMORY_VOLATILE && !bytes.local_lanes)
        warp_note_poll(warp, addresses[first_lane(lanes)]);
    EACH_LANE(lane, lanes) {
        uint8_t loaded[24] = {0};
        if (size == 8 && op->mode & MEMORY_VOLATILE && !bytes.local_lanes) // Another thread must not see it torn.
            memcpy(loaded, &(uint64_t){*(volatile uint64_t *)bytes.at[lane]}, 8);
        else
            lane_bytes_read(&bytes, lane, loaded, size);
        for (size_t i = 0; i < op->result_count; i++) {
            uint64_t value;
            memcpy(&value, loaded + i * element, sizeof value);
            value = op->mode & MEMORY_SIGNED ? (uint64_t)sign_extend(value, element * 8) : low_bits(value, element * 8);
            lane_set(warp, op->args[i], lane, value);
        }
    }
    return op + 1;
}

const struct op *store_any(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    uint32_t element = op->variant, count = op->arg_count - 1U;
    access_addresses(warp, op->args[0], op->immediate, addresses);
    if (!access_lanes(warp, op, lanes, addresses, element * count, op->mode, &bytes))
        return LEAVE;
    EACH_LANE(lane, lanes) {
        uint8_t stored[24];
        for (size_t i = 0; i < count; i++)
            memcpy(stored + i * element, &(uint64_t){lane_get(warp, op->args[i + 1], lane)}, sizeof(uint64_t));
        lane_bytes_write(&bytes, lane, stored, element * count);
    }
    if (op->mode & MEMORY_VOLATILE)
        warp_note_signal(warp, lanes, addresses);
    return op + 1;
}
