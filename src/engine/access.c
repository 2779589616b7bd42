// Finds the bytes of an access a lane at a time, and reports it to whoever listens.
#include "engine/access.h"

#include "engine/observer.h"

enum {
    WORD_BYTES = 4, // Local memory is interleaved among the lanes in words of this size.
    COPY_UNIT = 16, // Elsewhere, a copy goes by parts of this size.
    // Elements are moved as whole 64-bit values, so a lane's buffer has room for one more of those.
    LANE_BUFFER_BYTES = WIDEST_ACCESS + sizeof(uint64_t),
};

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

static uint8_t *locate_shared(const struct warp *warp, uint64_t address, uint32_t size)
{
    struct window window = shared_window(warp, (uint32_t)address);
    return window_holds(&window, address, size) ? window.bytes + (address - window.start) : NULL;
}

static uint8_t *locate_local(const struct warp *warp, unsigned lane, uint64_t address, uint32_t size)
{
    const struct group *group = warp_find_group(warp, lane);
    if (!group)
        return NULL;

    uint64_t offset = address - STACK_START;
    uint32_t top = warp->frames.items[group->frame].local_top;
    return offset < top && offset + size <= top ? local_byte(warp, lane, (uint32_t)offset) : NULL;
}

static uint32_t space_of(uint64_t address)
{
    if (in_window(address, SHARED_WINDOW))
        return MEMORY_SHARED;
    return in_window(address, LOCAL_WINDOW) ? MEMORY_LOCAL : MEMORY_GLOBAL;
}

// Gives where the bytes are, or null and the reason. Unless it is aligned, the access must not cross a multiple of 16,
// nor in local memory a multiple of 4.
static uint8_t *locate(struct warp *warp, unsigned lane, uint64_t address, uint32_t size, uint32_t mode,
                       enum fault_kind *why)
{
    uint32_t space = space_of(address);
    if (!(mode & space)) {
        *why = FAULT_WRONG_SPACE;
        return NULL;
    }

    *why = FAULT_ADDRESS;
    if (space == MEMORY_GLOBAL)
        return locate_global(warp->runner, address, size, mode, why);
    if (space == MEMORY_SHARED)
        return locate_shared(warp, address, size);
    return locate_local(warp, lane, address, size);
}

// Gives true if the observer has a bad access skipped, which then uses the runner's dummy bytes. Otherwise the warp has
// faulted, unless there is no op.
static bool skip_or_fault(struct warp *warp, const struct op *op, unsigned lane, enum fault_kind why, uint64_t address,
                          size_t size, uint32_t mode)
{
    if (!op)
        return false;

    struct fault fault = {.kind = why, .access = access_kind_of_mode(mode), .address = address, .size = (uint32_t)size};
    const struct observer *observer = observer_of(warp);
    if (observer && observer->skips_bad_access(warp, op, lane, &fault)) {
        memset(warp->runner->dummy_bytes, 0, sizeof warp->runner->dummy_bytes);
        return true;
    }

    warp_fault(warp, op, lane, fault);
    return false;
}

struct window access_window(struct warp *warp, uint64_t address)
{
    if (in_window(address, SHARED_WINDOW))
        return shared_window(warp, (uint32_t)address);
    if (in_window(address, LOCAL_WINDOW))
        return (struct window){.start = STACK_START, .bytes = warp->local, .size = LARGEST_STACK};

    struct window *window = runner_window(warp->runner, address);
    if (!window_holds(window, address, 1))
        runner_open_window(warp->runner, window, address, MEMORY_READ);
    return *window;
}

// Reports one access for each object that the lanes touch. Gives false if the warp has stopped.
static bool observe_lanes(struct warp *warp, const struct op *op, uint32_t lanes, const uint64_t *addresses,
                          uint32_t size, uint32_t mode)
{
    while (lanes) {
        uint32_t offsets[WARP_SIZE] = {0};
        struct window window = access_window(warp, addresses[first_lane(lanes)]);
        struct access access = {
            .start = window.start,
            .bytes = window.bytes,
            .region = window.region,
            .offsets = offsets,
            .shape = SCATTERED,
            .lanes = lane_bit(first_lane(lanes)),
            .size = size,
            .mode = mode,
        };

        EACH_LANE(lane, lanes) {
            offsets[lane] = (uint32_t)(addresses[lane] - window.start);
            if (window_holds(&window, addresses[lane], size))
                access.lanes |= lane_bit(lane);
        }

        if (!observe_access(warp, op, &access))
            return false;
        lanes &= ~access.lanes;
    }
    return !warp_was_alarmed(warp, op);
}

// Takes the lanes whose access is skipped out of the set. Gives false if the warp has faulted.
static bool locate_lanes(struct warp *warp, const struct op *op, uint32_t *lanes, const uint64_t *addresses,
                         uint32_t size, uint32_t mode, struct lane_bytes *result)
{
    if (warp->runner->speculation)
        speculation_reserve(warp->runner->speculation);

    EACH_LANE(lane, *lanes) {
        enum fault_kind why;
        result->at[lane] = locate(warp, lane, addresses[lane], size, mode, &why);
        bool is_aligned = !(addresses[lane] & (size - 1));
        if (result->at[lane] && is_aligned)
            continue;

        if (result->at[lane])
            why = FAULT_MISALIGNED;
        if (!skip_or_fault(warp, op, lane, why, addresses[lane], size, mode))
            return false;
        result->at[lane] = warp->runner->dummy_bytes;
        *lanes &= ~lane_bit(lane);
    }
    return true;
}

static void sort_lanes_by_space(uint32_t lanes, const uint64_t *addresses, struct lane_bytes *result)
{
    uint32_t local = 0;
    uint32_t global = 0;

    EACH_LANE(lane, lanes) {
        uint32_t space = space_of(addresses[lane]);
        if (space == MEMORY_LOCAL)
            local |= lane_bit(lane);
        else if (space == MEMORY_GLOBAL)
            global |= lane_bit(lane);
    }
    result->local_lanes = local;
    result->global_lanes = global;
}

bool access_lanes(struct warp *warp, const struct op *op, uint32_t lanes, const uint64_t *addresses, uint32_t size,
                  uint32_t mode, struct lane_bytes *result)
{
    sort_lanes_by_space(lanes, addresses, result);
    if (mode & MEMORY_VOLATILE && result->global_lanes && warp_must_wait(warp, op))
        return false;

    // The speculation marks bytes as written when they are located, so a write only probes until it is certain.
    bool uses_speculation = warp->runner->speculation && result->global_lanes;
    bool probes_first = uses_speculation && mode & MEMORY_WRITE;
    if (!locate_lanes(warp, op, &lanes, addresses, size, probes_first ? mode | MEMORY_PROBE : mode, result))
        return false;
    if (warp->observed & mode && !observe_lanes(warp, op, lanes, addresses, size, mode))
        return false;

    // The observer uses the speculation too, which may move what was located.
    bool may_have_moved = uses_speculation && warp->observed;
    if (probes_first || may_have_moved)
        return locate_lanes(warp, op, &lanes, addresses, size, mode, result);
    return true;
}

// Gives false if the warp has stopped. A bad part is not reported here, since the caller is about to find it.
static bool observe_part(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, uint32_t size,
                         uint32_t mode)
{
    enum fault_kind why;
    if (!locate(warp, lane, address, size, mode | MEMORY_PROBE, &why))
        return true;

    uint64_t addresses[WARP_SIZE];
    addresses[lane] = address;
    return observe_lanes(warp, op, lane_bit(lane), addresses, size, mode);
}

// Observes and locates one part of a copy. Gives null if the copy cannot go on.
static uint8_t *access_part(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, uint32_t size,
                            uint32_t mode)
{
    bool is_observed = op && warp->observed & mode && !(mode & MEMORY_PROBE);
    if (is_observed && !observe_part(warp, op, lane, address, size, mode))
        return NULL;

    if (warp->runner->speculation)
        speculation_reserve(warp->runner->speculation);
    enum fault_kind why;
    uint8_t *at = locate(warp, lane, address, size, mode, &why);
    if (at)
        return at;

    if (!skip_or_fault(warp, op, lane, why, address, size, mode) || warp_was_alarmed(warp, op))
        return NULL;
    return warp->runner->dummy_bytes;
}

uint8_t *access_lane(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, uint32_t size,
                     uint32_t mode)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    addresses[lane] = address;
    return access_lanes(warp, op, lane_bit(lane), addresses, size, mode, &bytes) ? bytes.at[lane] : NULL;
}

bool access_copy(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, void *bytes, size_t size,
                 uint32_t mode)
{
    uint32_t unit = in_window(address, LOCAL_WINDOW) ? WORD_BYTES : COPY_UNIT;
    size_t part;

    for (size_t done = 0; done < size; done += part) {
        part = MIN(size - done, unit - (address + done) % unit);
        uint8_t *at = access_part(warp, op, lane, address + done, (uint32_t)part, mode);
        if (!at)
            return false;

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

    // A 32-bit address wraps within its window.
    uint64_t window = window_of_offset(offset);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        addresses[lane] = window + (uint32_t)(((const uint32_t *)values)[lane] + (uint32_t)offset);
}

void lane_bytes_read(const struct lane_bytes *bytes, unsigned lane, void *to, uint32_t size)
{
    if (size < WORD_BYTES) {
        memcpy(to, bytes->at[lane], size);
        return;
    }

    size_t stride = has_lane(bytes->local_lanes, lane) ? WARP_SIZE : 1;
    for (size_t done = 0; done + WORD_BYTES <= size; done += WORD_BYTES)
        memcpy((uint8_t *)to + done, bytes->at[lane] + done * stride, WORD_BYTES);
}

void lane_bytes_write(const struct lane_bytes *bytes, unsigned lane, const void *from, uint32_t size)
{
    if (size < WORD_BYTES || !has_lane(bytes->local_lanes, lane)) {
        memcpy(bytes->at[lane], from, size);
        return;
    }

    for (size_t done = 0; done < size; done += WORD_BYTES)
        memcpy(bytes->at[lane] + done * WARP_SIZE, (const uint8_t *)from + done, WORD_BYTES);
}

// Puts what one lane has loaded into the op's results.
static inline void deliver_elements(const struct warp *warp, const struct op *op, unsigned lane, const uint8_t *loaded)
{
    unsigned bits = op->element_bytes * 8U;

    for (size_t i = 0; i < op->result_count; i++) {
        uint64_t raw;
        memcpy(&raw, loaded + i * op->element_bytes, sizeof raw);
        uint64_t value = op->memory_mode & MEMORY_SIGNED ? (uint64_t)sign_extend(raw, bits) : low_bits(raw, bits);
        lane_set(warp, op->args[i], lane, value);
    }
}

const struct op *load_any(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    uint32_t size = (uint32_t)op->element_bytes * op->result_count;
    access_addresses(warp, op->args[op->result_count], op->offset, addresses);
    if (!access_lanes(warp, op, lanes, addresses, size, op->memory_mode, &bytes))
        return LEAVE;

    bool polls = op->memory_mode & MEMORY_VOLATILE && !bytes.local_lanes;
    if (polls)
        warp_note_poll(warp, addresses[first_lane(lanes)]);

    EACH_LANE(lane, lanes) {
        uint8_t loaded[LANE_BUFFER_BYTES] = {0};
        if (polls && size == sizeof(uint64_t)) {
            // Another thread may be writing it, and it must not be seen torn.
            uint64_t whole = *(volatile uint64_t *)bytes.at[lane];
            memcpy(loaded, &whole, sizeof whole);
        } else {
            lane_bytes_read(&bytes, lane, loaded, size);
        }
        deliver_elements(warp, op, lane, loaded);
    }
    return op + 1;
}

const struct op *store_any(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    uint32_t element = op->element_bytes;
    uint32_t count = op->arg_count - 1U;
    access_addresses(warp, op->args[0], op->offset, addresses);
    if (!access_lanes(warp, op, lanes, addresses, element * count, op->memory_mode, &bytes))
        return LEAVE;

    EACH_LANE(lane, lanes) {
        uint8_t stored[LANE_BUFFER_BYTES];
        for (size_t i = 0; i < count; i++) {
            uint64_t value = lane_get(warp, op->args[i + 1], lane);
            memcpy(stored + i * element, &value, sizeof value);
        }
        lane_bytes_write(&bytes, lane, stored, element * count);
    }

    if (op->memory_mode & MEMORY_VOLATILE)
        warp_note_signal(warp, lanes, addresses);
    return op + 1;
}
