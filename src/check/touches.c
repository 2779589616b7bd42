// Turns each access of global memory into a touch, and tells writes that change nothing from the others.
#include "check/touches.h"

#include "check/state.h"

static bool store_changes_memory(const struct warp *warp, const struct op *op, const struct access *access)
{
    // In the common case, memory gets a whole register row as it is.
    slot_t value = op->args[op->arg_count - 1];
    bool stores_one_row = op->arg_count == 2 && access->size == slot_width(value) * sizeof(uint32_t);
    if (access_is_full_row(access) && stores_one_row)
        return memcmp(row(warp, value), access->bytes + access->offsets[0], (size_t)access->size * WARP_SIZE) != 0;

    EACH_LANE(lane, access->lanes) {
        uint8_t bytes[STORED_BYTES_CAPACITY];
        stored_bytes(warp, op, lane, bytes);
        if (memcmp(bytes, access->bytes + access_offset(access, lane), access->size) != 0)
            return true;
    }
    return false;
}

static enum touch_kind touch_kind_of(const struct warp *warp, const struct op *op, const struct access *access)
{
    if (access->mode & MEMORY_VOLATILE)
        return TOUCH_ATOMIC;
    if (!(access->mode & MEMORY_WRITE))
        return TOUCH_READ;
    if (op_info_of(warp->frame, op)->role != ROLE_STORE || check_options_of(warp)->strict_writes)
        return TOUCH_WRITE;
    return store_changes_memory(warp, op, access) ? TOUCH_WRITE : TOUCH_REWRITE;
}

static bool is_in_extent(const struct warp *warp, const struct access *access)
{
    // An atomic may be of a flag that orders other work, so none is left out.
    if (access->mode & MEMORY_VOLATILE)
        return true;

    // The heap's bytes are reused in an order that the checks do not see.
    const struct region *region = access->region;
    if (region->kind == REGION_HEAP || region->start == PARAMETER_WINDOW)
        return false;
    if (launch_checks_of(warp)->extent == WHOLE_FOOTPRINT || region->kind == REGION_MANAGED ||
        region->kind == REGION_PINNED)
        return true;

    const struct cluster *cluster = warp->block->cluster;
    return cluster->index == 0 || cluster->index == cluster->launch->cluster_count - 1;
}

// Neighbouring lanes mostly have the same element or the next, so they are added as one range.
static void add_scattered(struct touch *touch, uint64_t start, const struct access *access)
{
    uint64_t low = access_offset(access, first_lane(access->lanes));
    uint64_t high = low;
    EACH_LANE(lane, access->lanes) {
        uint64_t offset = access_offset(access, lane);
        if (offset < low || offset > high) {
            touch_add(touch, start + low, high - low);
            low = offset;
            high = offset;
        }
        high = MAX(high, offset + access->size);
    }
    touch_add(touch, start + low, high - low);
}

static void add_to_footprint(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct region *region = access->region;
    footprint *touches = &runner_checks_of(warp->runner)->touches;
    site_id site = users_site_at(warp, warp->frame, op);
    enum touch_kind kind = touch_kind_of(warp, op, access);
    struct touch *touch = footprint_touch_in_phase(touches, region, site, kind, dependents_note_access(warp, access));
    if (!touch)
        return;

    if (access->mode & MEMORY_WRITE)
        touch->only_polls = false;

    uint64_t start = access->start - region->start;
    if (access_is_full_row(access))
        touch_add(touch, start + access->offsets[0], (uint64_t)access->size * WARP_SIZE);
    else if (access->shape == UNIFORM)
        touch_add(touch, start + access->offsets[0], access->size);
    else
        add_scattered(touch, start, access);
}

void touches_access(struct warp *warp, const struct op *op, const struct access *access)
{
    if (launch_checks_of(warp)->extent == NO_FOOTPRINT)
        return;

    if (access->region && is_in_extent(warp, access))
        add_to_footprint(warp, op, access);
    if (access->mode & MEMORY_VOLATILE && access->mode & MEMORY_READ)
        dependents_note_flag_read(warp, access);
}
