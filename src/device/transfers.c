#include "device/transfers.h"

#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/writers.h"

static uint64_t extent_of(const struct copy_side *side, const struct transfer_shape *shape)
{
    uint64_t last_row, last_slice, last_row_start, extent;
    bool overflows = __builtin_mul_overflow(side->pitch, shape->height - 1, &last_row) ||
                     __builtin_mul_overflow(side->slice_pitch, shape->depth - 1, &last_slice) ||
                     __builtin_add_overflow(last_row, last_slice, &last_row_start) ||
                     __builtin_add_overflow(last_row_start, shape->width, &extent);
    return overflows ? UINT64_MAX : extent;
}

static struct transfer_shape shape_of_fill(const struct fill_request *fill)
{
    return (struct transfer_shape){.to = {.address = fill->address, .pitch = fill->pitch, .must_be_device = true},
                                   .width = fill->width * fill->element_size,
                                   .height = fill->height,
                                   .depth = 1};
}

static struct transfer_shape shape_of_copy(const struct copy_request *copy)
{
    return (struct transfer_shape){
        .to = copy->to, .from = copy->from, .width = copy->width, .height = copy->height, .depth = copy->depth};
}

static struct transfer_shape shape_of_word(const struct word_request *word)
{
    return (struct transfer_shape){
        .to = {.address = word->address, .must_be_device = true}, .width = word->size, .height = 1, .depth = 1};
}

struct transfer_shape transfer_shape(const struct request *request)
{
    struct transfer_shape shape;
    if (request->kind == REQUEST_FILL)
        shape = shape_of_fill(&request->fill);
    else if (request->kind == REQUEST_WRITE_WORD || request->kind == REQUEST_AWAIT_WORD)
        shape = shape_of_word(&request->word);
    else
        shape = shape_of_copy(&request->copy);

    shape.to_extent = extent_of(&shape.to, &shape);
    shape.from_extent = extent_of(&shape.from, &shape);
    return shape;
}

// The offset is NOT_IN_POOL for the program's own memory.
static enum status locate_side(struct process *process, const struct copy_side *side, uint64_t extent, uint64_t *offset)
{
    const struct region *region = memory_map_find(&process->gpu.memory, side->address);
    *offset = NOT_IN_POOL;
    if (!region) {
        bool may_be_host = side->address && !side->must_be_device && !is_device_address(side->address);
        return may_be_host ? SUCCESS : INVALID_VALUE;
    }
    if (!region_holds(region, side->address, extent) || region->kind == REGION_HEAP)
        return INVALID_VALUE;

    if (region->kind != REGION_REGISTERED)
        *offset = memory_describe(process, region).offset + (side->address - region->start);
    return SUCCESS;
}

static bool is_valid_fill(const struct fill_request *fill)
{
    bool is_valid_element = fill->element_size >= 1 && fill->element_size <= sizeof fill->value;
    return is_valid_element && fill->address % fill->element_size == 0 && fill->width <= POOL_HALF;
}

enum status transfer_check(struct process *process, const struct request *request, struct reply *reply)
{
    struct transfer_shape shape = transfer_shape(request);
    if (!shape.height || !shape.depth)
        return INVALID_VALUE;
    if (request->kind == REQUEST_FILL && !is_valid_fill(&request->fill))
        return INVALID_VALUE;

    bool writes = request->kind != REQUEST_ACCESS || shape.to.address;
    bool reads = request->kind == REQUEST_COPY || shape.from.address;
    enum status status = SUCCESS;
    if (writes)
        status = locate_side(process, &shape.to, shape.to_extent, &reply->copy.to);
    if (status == SUCCESS && reads)
        status = locate_side(process, &shape.from, shape.from_extent, &reply->copy.from);

    bool leaves_pool = reply->copy.to == NOT_IN_POOL || reply->copy.from == NOT_IN_POOL;
    reply->copy.by_shim = status == SUCCESS && leaves_pool && request_is_transfer(request);
    return status;
}

void transfer_perform(struct process *process, const struct request *request)
{
    uint8_t *pool = process->device->pool.bytes;
    struct reply located = {0};
    if (transfer_check(process, request, &located) != SUCCESS) {
        // Its memory was freed while it waited for its turn.
        process->sticky_status = ILLEGAL_ADDRESS;
    } else if (request_is_transfer(request) && !located.copy.by_shim) {
        if (request->kind == REQUEST_FILL)
            transfer_fill(&request->fill, pool + located.copy.to);
        else
            transfer_copy(&request->copy, pool + located.copy.to, pool + located.copy.from);
    }
    writers_note_transfer(process, request);
}
