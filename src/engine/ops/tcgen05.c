// Decodes tcgen05, and runs the forms that allocate tensor memory or wait for work on it.
#include "engine/ops/tcgen05.h"

#include <stdarg.h>

#include "base/text.h"
#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/mbarriers.h"
#include "engine/observer.h"
#include "engine/ops/addresses.h"
#include "engine/ops/bulk.h"
#include "engine/ops/collective.h"
#include "engine/ops/families.h"
#include "engine/ops/launch_control.h"

PRINTF_LIKE(3, 0) static void fail(struct issuer issuer, enum fault_kind kind, const char *format, va_list arguments)
{
    AUTO_TEXT struct text reason = {0};
    text_vformat(&reason, format, arguments);

    const struct ptx_body *body = issuer.warp->frame->code->function->source->body;
    const char *action = body->instructions[issuer.op->instruction].parsed->words[0].text;
    warp_fail(issuer.warp, issuer.op, issuer.lane, kind, "tcgen05.%s %s", action, text_string(&reason));
}

bool misused(struct issuer issuer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(issuer, FAULT_ILLEGAL, format, arguments);
    va_end(arguments);
    return false;
}

bool not_modelled(struct issuer issuer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(issuer, FAULT_UNSUPPORTED, format, arguments);
    va_end(arguments);
    return false;
}

bool find_block_group(struct issuer issuer, struct block *group[MOST_GROUP_BLOCKS])
{
    struct block *own = issuer.warp->block;
    group[0] = own;
    group[1] = own;
    if (issuer.op->tensor_core_form->blocks == 1)
        return true;

    if (own->cluster->launch->blocks_per_cluster % 2)
        return misused(issuer, "with .cta_group::2 needs a cluster of an even number of blocks, but it has %u",
                       own->cluster->launch->blocks_per_cluster);
    group[0] = &own->cluster->blocks[own->rank & ~1U];
    group[1] = group[0] + 1;
    return true;
}

static bool need_whole_warp(struct issuer issuer, uint32_t lanes)
{
    if (lanes == EVERY_LANE)
        return true;
    return misused(issuer, "needs all 32 threads of the warp, but has only %d", __builtin_popcount(lanes));
}

bool read_for_whole_warp(struct issuer issuer, uint32_t lanes, slot_t source, uint32_t *value)
{
    const uint32_t *values = row(issuer.warp, source);
    *value = values[0];
    if (!need_whole_warp(issuer, lanes))
        return false;

    for (issuer.lane = 1; issuer.lane < WARP_SIZE; issuer.lane++)
        if (values[issuer.lane] != *value)
            return misused(issuer,
                           "needs the same operand in the whole warp, but has 0x%x here and 0x%x in its first "
                           "thread",
                           values[issuer.lane], *value);
    return true;
}

bool need_columns(struct issuer issuer, const struct block *block, const char *what, uint32_t column, uint32_t count)
{
    if (tensor_memory_holds(block->tensor_memory, column, count))
        return true;

    uint32_t lacking = column;
    while (tensor_memory_holds(block->tensor_memory, lacking, 1))
        lacking++;
    return misused(issuer, "has %s in columns %u to %u of tensor memory, but %s has not allocated column %u", what,
                   column, column + count - 1, block == issuer.warp->block ? "the block" : "the pair's other block",
                   lacking);
}

bool observe_columns(struct issuer issuer, const struct block *block, uint32_t bands, uint32_t column, uint32_t count,
                     enum access_kind kind)
{
    const struct observer *observer = observer_of(issuer.warp);
    if (!observer)
        return true;

    struct tensor_access access = {issuer.lane, block->rank, bands, column, count, kind != ACCESS_READ};
    observer->tensor_access(issuer.warp, issuer.op, &access);
    return !warp_was_alarmed(issuer.warp, issuer.op);
}

// Allocation

static struct tensor_memory *tensor_memory_of(struct block *block)
{
    if (!block->tensor_memory)
        block->tensor_memory = NEW(struct tensor_memory);
    return block->tensor_memory;
}

static bool read_column_count(struct issuer issuer, uint32_t lanes, slot_t source, uint32_t *count)
{
    if (!read_for_whole_warp(issuer, lanes, source, count))
        return false;
    if (*count < TENSOR_UNIT_COLUMNS || *count > TENSOR_COLUMNS || __builtin_popcount(*count) != 1)
        return misused(issuer, "is given %u columns, but takes only 32, 64, 128, 256 or 512", *count);
    return true;
}

// What the pair's other block has already allocated for both, if anything. One of the given size is preferred.
static struct tensor_allocation *find_unclaimed(struct tensor_memory *memory, uint32_t count)
{
    struct tensor_allocation *found = NULL;
    for (struct tensor_allocation *each = memory->allocations; each < memory->allocations + TENSOR_UNITS; each++)
        if (each->is_unclaimed && (!found || found->count != count))
            found = each;
    return found;
}

// The first source is where the address of the columns goes.
static bool store_address(struct issuer issuer, uint32_t column)
{
    uint64_t address = lane_get(issuer.warp, issuer.op->arg[0], 0);
    uint8_t *bytes = access_lane(issuer.warp, issuer.op, 0, address, sizeof column, MEMORY_SHARED | MEMORY_WRITE);
    if (!bytes)
        return false;

    memcpy(bytes, &column, sizeof column);
    return true;
}

static bool claim(struct issuer issuer, struct tensor_allocation *allocation, uint32_t count)
{
    if (allocation->count != count)
        return misused(issuer, "asks for %u columns, but the pair's other block has asked for %u", count,
                       allocation->count);
    if (!store_address(issuer, allocation->column))
        return false;

    allocation->is_unclaimed = false;
    return true;
}

// The function that holds the op is likely a library's, so an allocation is known by the kernel's own instruction.
static struct tensor_allocation allocation_from(const struct warp *warp, const struct op *op)
{
    const struct warp_frame *frame = warp->frame;
    for (; frame->depth; frame = &warp->frames.items[frame->parent])
        op = frame->call;
    return (struct tensor_allocation){.kernel = frame->code->function->source, .instruction = op->instruction};
}

// Without room the warp waits, as it does on a GPU, and tries again in its next turn.
static const struct op *wait_for_room(struct warp *warp, const struct op *op)
{
    warp->polled = true;
    warp->running->state = GROUP_YIELDED;
    return warp_leave(warp, op);
}

static const struct op *allocate_columns(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct issuer issuer = {warp, op, first_lane(lanes)};
    struct block *group[MOST_GROUP_BLOCKS];
    struct tensor_allocation allocation = allocation_from(warp, op);
    if (!read_column_count(issuer, lanes, op->arg[1], &allocation.count) || !find_block_group(issuer, group))
        return LEAVE;

    struct tensor_memory *own = tensor_memory_of(warp->block);
    if (own->is_closed) {
        misused(issuer, "comes after the block's tcgen05.relinquish_alloc_permit");
        return LEAVE;
    }

    struct tensor_allocation *unclaimed = find_unclaimed(own, allocation.count);
    if (unclaimed)
        return claim(issuer, unclaimed, allocation.count) ? op + 1 : LEAVE;

    uint32_t used_units = tensor_memory_of(group[0])->used_units | tensor_memory_of(group[1])->used_units;
    if (!tensor_memory_find_room(used_units, allocation.count, &allocation.column))
        return wait_for_room(warp, op);
    if (!store_address(issuer, allocation.column))
        return LEAVE;

    tensor_memory_allocate(own, allocation);
    struct block *other = group[0] == warp->block ? group[1] : group[0];
    if (other != warp->block) {
        allocation.is_unclaimed = true;
        tensor_memory_allocate(other->tensor_memory, allocation);
    }
    return op + 1;
}

static bool starts_allocation(const struct tensor_memory *memory, uint32_t address)
{
    if (!memory || address >= TENSOR_COLUMNS || address % TENSOR_UNIT_COLUMNS)
        return false;

    const struct tensor_allocation *allocation = &memory->allocations[address / TENSOR_UNIT_COLUMNS];
    return allocation->count && !allocation->is_unclaimed;
}

// Each block of a pair frees its own columns, and need not wait for the other.
static const struct op *free_columns(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct issuer issuer = {warp, op, first_lane(lanes)};
    uint32_t address, count;
    if (!read_for_whole_warp(issuer, lanes, op->arg[0], &address) ||
        !read_column_count(issuer, lanes, op->arg[1], &count))
        return LEAVE;

    if (!starts_allocation(warp->block->tensor_memory, address)) {
        misused(issuer, "is given the address 0x%x, where no allocation of tensor memory starts", address);
        return LEAVE;
    }
    if (!need_columns(issuer, warp->block, "what it frees", address, count) ||
        !observe_columns(issuer, warp->block, EVERY_TENSOR_BAND, address, count, ACCESS_WRITE))
        return LEAVE;

    const struct tracer *tracer = tracer_for(warp, op);
    for (unsigned lane = 0; tracer && lane < TENSOR_LANES; lane++)
        tracer->forget(warp, data_in_cell(warp->block, &warp->block->tensor_memory->cells[lane][address]),
                       count * (uint32_t)sizeof(uint32_t));

    tensor_memory_free(warp->block->tensor_memory, address, count);
    warp->block->cluster->progressed = true;
    return op + 1;
}

static const struct op *give_up_permit(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (!need_whole_warp((struct issuer){warp, op, first_lane(lanes)}, lanes))
        return LEAVE;

    tensor_memory_of(warp->block)->is_closed = true;
    return op + 1;
}

bool leaks_tensor_memory(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct tensor_memory *memory = warp->block->tensor_memory;
    bool ends_block = lanes == warp->alive && warp->block->live_warps == 1;
    if (!ends_block || !memory->used_units)
        return false;

    const struct tensor_allocation *left = &memory->allocations[__builtin_ctz(memory->used_units)];
    warp_fail(warp, op, first_lane(lanes), FAULT_ILLEGAL,
              "the block ends with columns %u to %u of tensor memory still allocated%s", left->column,
              left->column + left->count - 1,
              left->is_unclaimed ? ", by the pair's other block: both must run tcgen05.alloc and tcgen05.dealloc"
                                 : ": free them with tcgen05.dealloc");
    return true;
}

// Completion

// The barriers that one lane's commit arrives at. With a mask, they lie at the same place in each block that it names.
static size_t list_barriers(const struct warp *warp, const struct op *op, unsigned lane, uint64_t *barriers)
{
    // Triton gives a shared address without naming its space, and a GPU takes it as one.
    uint64_t named = lane_get(warp, op->arg[0], lane);
    if (named <= UINT32_MAX)
        named += SHARED_WINDOW;

    if (op->arg_count == 1) {
        barriers[0] = named;
        return 1;
    }

    // The first barrier is the one that completes the products, so it is the issuer's own if that is among them.
    uint16_t ranks = (uint16_t)lane_get(warp, op->arg[1], lane);
    uint16_t own = (uint16_t)(ranks & lane_bit(warp->block->rank));
    size_t count = multicast_destinations(named, own, barriers);
    return count + multicast_destinations(named, ranks ^ own, barriers + count);
}

static const struct op *commit(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t barriers[1 + MOST_DESTINATIONS]; // The issuer's own, and room for a whole mask after it.
    EACH_LANE(lane, lanes) {
        size_t count = list_barriers(warp, op, lane, barriers);
        for (size_t i = 0; i < count; i++)
            if (!mbarrier_check(warp, op, lane, barriers[i]))
                return LEAVE;
    }

    EACH_LANE(lane, lanes) {
        size_t count = list_barriers(warp, op, lane, barriers);
        for (size_t i = 0; i < count; i++)
            in_flight_arrive_after(warp, op, lane, QUEUE_TENSOR_CORE, barriers[i]);
    }
    return op + 1;
}

// The op's `operation` is the queue.
static const struct op *wait_for_moves(struct warp *warp, const struct op *op, uint32_t lanes)
{
    in_flight_finish(warp, lanes, op->operation, ASYNC_AWAITED);
    return op + 1;
}

// Decoding

uint32_t take_block_group(struct decoder *decoder)
{
    int index = take_any(decoder, "cta_group::1|cta_group::2");
    if (index < 0)
        refuse(decoder, "it names no .cta_group");
    return index == 1 ? 2 : 1;
}

void add_tensor_address(struct decoder *decoder, const struct ptx_operand *operand)
{
    add_source(decoder, address_base(operand), PTX_B32);
}

void meet_whole_warp(struct decoder *decoder)
{
    take(decoder, "sync");
    take(decoder, "aligned");
    emit_convergence(decoder);
}

void emit_tensor_core_op(struct decoder *decoder, enum op_kind kind, struct tensor_core_form form, handler_fn *body)
{
    decoder->op.tensor_core_form = arena_copy(decoder->lowering->arena, &form, sizeof form);
    emit(decoder, kind, body);
}

static void emit_for_group(struct decoder *decoder, handler_fn *body)
{
    struct tensor_core_form form = {.blocks = take_block_group(decoder)};
    emit_tensor_core_op(decoder, OP_TENSOR_MEMORY, form, body);
}

static void decode_allocate(struct decoder *decoder)
{
    meet_whole_warp(decoder);
    take(decoder, "b32");
    enum ptx_space space = take(decoder, "shared::cta") ? PTX_SHARED : PTX_GENERIC;

    add_generic_address(decoder, operand_at(decoder, 0), space);
    add_source(decoder, operand_at(decoder, 1), PTX_U32);
    emit_for_group(decoder, allocate_columns);
}

static void decode_free(struct decoder *decoder)
{
    meet_whole_warp(decoder);
    take(decoder, "b32");

    add_tensor_address(decoder, operand_at(decoder, 0));
    add_source(decoder, operand_at(decoder, 1), PTX_U32);
    emit_for_group(decoder, free_columns);
}

static void decode_give_up_permit(struct decoder *decoder)
{
    meet_whole_warp(decoder);
    emit_for_group(decoder, give_up_permit);
}

static void decode_commit(struct decoder *decoder)
{
    take(decoder, "mbarrier::arrive::one");
    take(decoder, "b64");
    enum ptx_space space = take(decoder, "shared::cluster") ? PTX_SHARED : PTX_GENERIC;

    add_generic_address(decoder, operand_at(decoder, 0), space);
    if (take(decoder, "multicast::cluster"))
        add_source(decoder, operand_at(decoder, 1), PTX_B16);
    emit_for_group(decoder, commit);
}

static void decode_wait(struct decoder *decoder, enum async_queue queue)
{
    meet_whole_warp(decoder);
    decoder->op.operation = (uint8_t)queue;
    emit(decoder, OP_ADVANCE_COPIES, wait_for_moves);
}

// A fence emits nothing. It orders operations that here have moved their data already.
static void decode_tcgen05(struct decoder *decoder, int unused)
{
    if (take(decoder, "alloc"))
        decode_allocate(decoder);
    else if (take(decoder, "dealloc"))
        decode_free(decoder);
    else if (take(decoder, "relinquish_alloc_permit"))
        decode_give_up_permit(decoder);
    else if (take(decoder, "ld"))
        decode_tensor_move(decoder, true);
    else if (take(decoder, "st"))
        decode_tensor_move(decoder, false);
    else if (take(decoder, "cp"))
        decode_tensor_tile_copy(decoder);
    else if (take(decoder, "mma"))
        decode_tensor_product(decoder);
    else if (take(decoder, "commit"))
        decode_commit(decoder);
    else if (take(decoder, "wait::ld"))
        decode_wait(decoder, QUEUE_TENSOR_LOADS);
    else if (take(decoder, "wait::st"))
        decode_wait(decoder, QUEUE_TENSOR_STORES);
    else if (!take(decoder, "fence::before_thread_sync|fence::after_thread_sync"))
        refuse(decoder, "it is not modelled");
}

static const struct decoder_row rows[] = {
    {PTX_TCGEN05, decode_tcgen05},
    {PTX_CLUSTERLAUNCHCONTROL, decode_launch_control},
};

FAMILY(tcgen05_family, "Blackwell's tensor memory and launch control", rows);
