// Copies and fills. The device does those that lie wholly in its memory, and leaves the others to the shim.
#include "device/state.h"

// The bytes from the first to the last of a pitched range; UINT64_MAX if that overflows.
static uint64_t extent_of(const struct copy_side *side, uint64_t width, uint64_t height, uint64_t depth)
{
    uint64_t rows, slices, total;
    bool overflows = __builtin_mul_overflow(side->pitch, height - 1, &rows) ||
                     __builtin_mul_overflow(side->slice_pitch, depth - 1, &slices) ||
                     __builtin_add_overflow(rows, slices, &total) || __builtin_add_overflow(total, width, &total);
    return overflows ? UINT64_MAX : total;
}

struct transfer_sides transfer_sides(const struct request *request)
{
    const struct fill_request *fill = &request->fill;
    const struct copy_request *copy = &request->copy;
    struct transfer_sides sides =
        request->kind == REQUEST_FILL
            ? (struct transfer_sides){{fill->address, fill->pitch, 0, true},
                                      {0},
                                      fill->width * fill->element_size,
                                      fill->height,
                                      1}
            : (struct transfer_sides){copy->to, copy->from, copy->width, copy->height, copy->depth};
    sides.to_extent = extent_of(&sides.to, sides.width, sides.height, sides.depth);
    sides.from_extent = extent_of(&sides.from, sides.width, sides.height, sides.depth);
    return sides;
}

static enum status locate(struct process *process, const struct copy_side *side, uint64_t extent, uint64_t *offset)
{
    const struct region *region = memory_map_find(&process->gpu.memory, side->address);
    *offset = NOT_IN_POOL;
    if (!region) {
        bool looks_like_ours = side->address >= SHARED_WINDOW && side->address < HOST_VISIBLE_BASE + POOL_HALF;
        return side->must_be_device || looks_like_ours || !side->address ? INVALID_VALUE : SUCCESS;
    }
    if (!region_holds(region, side->address, extent) || region->kind == REGION_HEAP)
        return INVALID_VALUE;
    if (region->kind != REGION_REGISTERED)
        *offset = describe_region(process, region).offset + (side->address - region->start);
    return SUCCESS;
}

enum status check_transfer(struct process *process, const struct request *request, struct reply *reply)
{
    const struct fill_request *fill = &request->fill;
    struct transfer_sides sides = transfer_sides(request);
    if (!sides.height || !sides.depth ||
        (request->kind == REQUEST_FILL &&
         (fill->width > POOL_HALF || fill->element_size - 1 > 3 || fill->address % fill->element_size)))
        return INVALID_VALUE;
    enum status status = locate(process, &sides.to, sides.to_extent, &reply->copy.to);
    if (status == SUCCESS && request->kind == REQUEST_COPY)
        status = locate(process, &sides.from, sides.from_extent, &reply->copy.from);
    reply->copy.by_shim = status == SUCCESS && (reply->copy.to == NOT_IN_POOL || reply->copy.from == NOT_IN_POOL);
    return status;
}

void perform_transfer(struct process *process, const struct request *request)
{
    struct reply located = {0};
    uint8_t *pool = process->device->pool.bytes;
    if (check_transfer(process, request, &located) != SUCCESS) // It was freed while the work waited.
        process->sticky_status = ILLEGAL_ADDRESS;
    else if (request->kind == REQUEST_FILL && !located.copy.by_shim)
        transfer_fill(&request->fill, pool + located.copy.to);
    else if (!located.copy.by_shim)
        transfer_copy(&request->copy, pool + located.copy.to, pool + located.copy.from);
    writers_note_transfer(process, request);
}
