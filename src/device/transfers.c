#include "device/transfers.h"

#include "device/exchanges.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/recording.h"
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

// Timing

enum side_memory { SIDE_ABSENT, SIDE_PAGEABLE, SIDE_PINNED, SIDE_MANAGED, SIDE_DEVICE };

// The GPU that has the memory, if one does, is added to `gpus`.
static enum side_memory memory_of_side(struct process *process, const struct copy_side *side, uint32_t *gpus)
{
    if (!side->address)
        return SIDE_ABSENT;

    const struct region *region = memory_map_find(&process->gpu.memory, side->address);
    if (!region)
        return SIDE_PAGEABLE;
    if (region->kind == REGION_PINNED || region->kind == REGION_REGISTERED)
        return SIDE_PINNED;
    if (region->kind == REGION_MANAGED)
        return SIDE_MANAGED;

    *gpus |= gpu_bit(region->device);
    return SIDE_DEVICE;
}

static struct transfer_timing timing_of_plain_call(enum side_memory to, enum side_memory from)
{
    if (to == SIDE_DEVICE && from == SIDE_ABSENT)
        return (struct transfer_timing){WAIT_NEVER, .early_return = EARLY_RETURN_FILL};
    if (to == SIDE_DEVICE && from == SIDE_DEVICE)
        return (struct transfer_timing){WAIT_FOR_TURN, .early_return = EARLY_RETURN_ON_DEVICE};
    if (to == SIDE_DEVICE && from == SIDE_PAGEABLE)
        return (struct transfer_timing){WAIT_UNTIL_DONE, .early_return = EARLY_RETURN_PAGEABLE};
    return (struct transfer_timing){WAIT_UNTIL_DONE, .host_waits = true};
}

// Even an Async copy ends before its call does if it is into pageable memory, or wholly within host memory.
static bool holds_async_call(enum side_memory to, enum side_memory from)
{
    return to == SIDE_PAGEABLE || (to == SIDE_PINNED && (from == SIDE_PINNED || from == SIDE_PAGEABLE));
}

struct transfer_timing transfer_timing(struct process *process, const struct request *request)
{
    struct transfer_timing timing = {.waiting = request->waiting};
    if (request->node)
        return timing;

    uint32_t gpus = gpu_bit(request->device);
    struct transfer_shape shape = transfer_shape(request);
    enum side_memory to = memory_of_side(process, &shape.to, &gpus);
    enum side_memory from = memory_of_side(process, &shape.from, &gpus);
    if (request->waiting == WAIT_BY_MEMORY)
        timing = timing_of_plain_call(to, from);
    else if (request->waiting == WAIT_UNTIL_DONE || holds_async_call(to, from))
        timing = (struct transfer_timing){WAIT_UNTIL_DONE, .host_waits = true};
    if (request->waiting == WAIT_NEVER)
        return timing;

    // CUDA says so only of peer copies, but it does not say in which GPU's stream any other such transfer is.
    uint32_t peer_gpus = request->kind == REQUEST_COPY ? request->copy.peer_gpus : 0;
    if (peer_gpus || gpus != gpu_bit(request->device)) {
        timing.ordered_gpus = gpus | peer_gpus;
        timing.is_between_gpus = to == SIDE_DEVICE && from == SIDE_DEVICE;
    }
    return timing;
}

// Checking and performing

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
        return;
    }

    timeline_note_transfer(process, request);
    if (request_is_transfer(request) && !located.copy.by_shim) {
        if (request->kind == REQUEST_FILL)
            transfer_fill(&request->fill, pool + located.copy.to);
        else
            transfer_copy(&request->copy, pool + located.copy.to, pool + located.copy.from);

        struct transfer_shape shape = transfer_shape(request);
        exchanges_note_write(process, shape.to.address, shape.to_extent);
    }
    writers_note_transfer(process, request);
}
