// cp.async and its bulk forms, st.async and red.async.
#include "engine/ops/async.h"

#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/mbarriers.h"
#include "engine/observer.h"
#include "engine/ops/addresses.h"
#include "engine/ops/async_forms.h"
#include "engine/ops/bulk.h"
#include "engine/ops/families.h"
#include "engine/ops/mbarrier.h"
#include "engine/ops/tensor_forms.h"
#include "engine/ops/tensormap.h"
#include "engine/tracing.h"

enum { LARGEST_SMALL_COPY = 16, LARGEST_BULK = 1 << 20, MOST_REMOTE_ELEMENTS = 4 };

// The args of a copy. A small one has the first three, and its size is how many of its `copy_bytes` to read.
enum { COPY_TO, COPY_FROM, COPY_SIZE, COPY_MBARRIER, COPY_BLOCK_MASK };
// The args of a remote store.
enum { REMOTE_TO, REMOTE_MBARRIER, REMOTE_VALUES };

// The `operation` of an op that commits or waits for copies. The first three are in the order that decode_copy lists.
enum copy_step { COMMIT_GROUP, WAIT_GROUP, WAIT_ALL, WAIT_GROUP_READS };

// The bytes that some lanes touch, when each has an address of its own.
static struct async_extent extent_of_lanes(const uint64_t *addresses, uint32_t lanes, uint32_t size)
{
    struct async_extent extent = {0};
    EACH_LANE(lane, lanes)
        extent_add(&extent, addresses[lane], size);
    return extent;
}

static void issue_small_copy(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t reading_lanes,
                             const struct lane_bytes *to)
{
    struct async_operation copy = {.kind = ASYNC_COPY, .queue = QUEUE_COPIES, .lane_bytes = (uint32_t)op->copy_bytes};
    EACH_LANE(lane, lanes) {
        // A place outside shared memory is that of a bad access, which has been skipped.
        uintptr_t offset = (uintptr_t)to->at[lane] - (uintptr_t)warp->block->shared;
        if (offset < warp->runner->launch->shared_extent) {
            copy.lanes |= lane_bit(lane);
            copy.lane_offsets[lane] = (uint32_t)offset;
        }
    }

    copy.reads[0] = extent_of_lanes(row(warp, op->arg[COPY_FROM]), reading_lanes, copy.lane_bytes);
    copy.writes = extent_of_lanes(row(warp, op->arg[COPY_TO]), copy.lanes, copy.lane_bytes);
    if (copy.lanes)
        in_flight_issue(warp, op, &copy);
}

// In place of a size, a predicate may say that nothing is to be read.
static uint64_t bytes_to_read(const struct warp *warp, const struct op *op, unsigned lane)
{
    uint64_t given = lane_get(warp, op->arg[COPY_SIZE], lane);
    if (slot_width(op->arg[COPY_SIZE]) != WIDTH_PREDICATE)
        return given;
    return given ? 0 : (uint64_t)op->copy_bytes;
}

static void trace_small_copy(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct tracer *tracer = tracer_for(warp, op);
    if (!tracer)
        return;

    EACH_LANE(lane, lanes) {
        uint32_t size = (uint32_t)MIN(bytes_to_read(warp, op, lane), (uint64_t)op->copy_bytes);
        tracer->move(warp, op, data_in_memory(lane, lane_get(warp, op->arg[COPY_TO], lane)),
                     data_in_memory(lane, lane_get(warp, op->arg[COPY_FROM], lane)), size, false);
    }
}

// The bytes that a lane does not read become zero.
static const struct op *copy_small(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t size = (uint32_t)op->copy_bytes;
    uint32_t whole_lanes = 0;
    uint8_t partial[WARP_SIZE][LARGEST_SMALL_COPY] = {0};
    EACH_LANE(lane, lanes) {
        uint64_t address = lane_get(warp, op->arg[COPY_FROM], lane);
        uint64_t wanted = bytes_to_read(warp, op, lane);
        if (wanted >= size)
            whole_lanes |= lane_bit(lane);
        else if (!access_copy(warp, op, lane, address, partial[lane], wanted, MEMORY_GLOBAL | MEMORY_READ))
            return LEAVE;
    }

    struct lane_bytes from, to;
    if (!access_lanes(warp, op, whole_lanes, row(warp, op->arg[COPY_FROM]), size, MEMORY_GLOBAL | MEMORY_READ, &from))
        return LEAVE;
    if (!access_lanes(warp, op, lanes, row(warp, op->arg[COPY_TO]), size, MEMORY_SHARED | MEMORY_WRITE, &to))
        return LEAVE;

    EACH_LANE(lane, lanes)
        memcpy(to.at[lane], has_lane(whole_lanes, lane) ? from.at[lane] : partial[lane], size);
    trace_small_copy(warp, op, lanes);
    issue_small_copy(warp, op, lanes, whole_lanes, &to);
    return op + 1;
}

static const struct op *advance_queue(struct warp *warp, const struct op *op, uint32_t lanes, enum async_queue queue)
{
    if (op->operation == COMMIT_GROUP)
        in_flight_commit(warp, lanes, queue);
    else if (op->operation == WAIT_ALL)
        in_flight_finish(warp, lanes, queue, ASYNC_AWAITED);
    else
        in_flight_wait(warp, lanes, queue, op->pending_groups, op->operation == WAIT_GROUP_READS);
    return op + 1;
}

static const struct op *advance_small_copies(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return advance_queue(warp, op, lanes, QUEUE_COPIES);
}

static const struct op *advance_bulk_copies(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return advance_queue(warp, op, lanes, QUEUE_BULK_COPIES);
}

// Writes the bytes, or has them combined with what is there. Gives false if the warp has stopped.
static bool deliver(struct warp *warp, const struct op *op, struct bulk_batch *batch,
                    const struct async_operation *operation, uint8_t *bytes)
{
    const uint32_t mode = MEMORY_GLOBAL | MEMORY_SHARED | MEMORY_WRITE;
    unsigned lane = first_lane(operation->lanes);
    uint64_t to = operation->writes.start;
    uint32_t size = operation->writes.bytes;

    if (op->operation != NO_REDUCTION) {
        struct bulk_reduction how = {op->operation, op->type};
        if (!bulk_add_reduction(warp, op, lane, batch, how, to, bytes, size))
            return false;
    } else if (!access_copy(warp, op, lane, to, bytes, size, mode | MEMORY_PROBE) ||
               !access_copy(warp, op, lane, to, bytes, size, mode)) {
        return false;
    }
    return bulk_add_operation(warp, op, batch, operation);
}

// A size that is not a whole number of units is reported as a misaligned end of the source.
static struct fault misaligned_bulk(uint64_t to, uint64_t from, size_t size)
{
    if (to % BULK_UNIT)
        return (struct fault){FAULT_MISALIGNED, ACCESS_WRITE, to, BULK_UNIT};
    return (struct fault){FAULT_MISALIGNED, ACCESS_READ, from % BULK_UNIT ? from : from + size, BULK_UNIT};
}

// With .ignore_oob, a copy has no mask, and its last two sources say how many bytes at each end are not to be read.
// PTX leaves open what arrives in their place, which here is zeros.
enum { COPY_LEFT_MARGIN = COPY_BLOCK_MASK, COPY_RIGHT_MARGIN };

static uint32_t margin_of(const struct warp *warp, const struct op *op, unsigned lane, unsigned arg, uint32_t size)
{
    if (op->arg_count <= COPY_RIGHT_MARGIN)
        return 0;
    return (uint32_t)MIN(lane_get(warp, op->arg[arg], lane) % BULK_UNIT, size);
}

static bool copy_bulk_for_lane(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch)
{
    uint64_t to = lane_get(warp, op->arg[COPY_TO], lane);
    uint64_t from = lane_get(warp, op->arg[COPY_FROM], lane);
    uint32_t size = (uint32_t)MIN(lane_get(warp, op->arg[COPY_SIZE], lane), LARGEST_BULK);
    if ((to | from | size) % BULK_UNIT) {
        warp_fault(warp, op, lane, misaligned_bulk(to, from, size));
        return false;
    }

    uint32_t left = margin_of(warp, op, lane, COPY_LEFT_MARGIN, size);
    uint32_t read = size - left - margin_of(warp, op, lane, COPY_RIGHT_MARGIN, size - left);
    AUTO_FREE uint8_t *bytes = allocate(size);
    if (!access_copy(warp, op, lane, from + left, bytes + left, read, MEMORY_GLOBAL | MEMORY_SHARED | MEMORY_READ))
        return false;

    uint64_t destinations[MOST_DESTINATIONS] = {to};
    size_t count = 1;
    if (op->arg_count == COPY_BLOCK_MASK + 1)
        count = multicast_destinations(to, (uint16_t)lane_get(warp, op->arg[COPY_BLOCK_MASK], lane), destinations);

    const struct tracer *tracer = tracer_for(warp, op);
    for (size_t i = 0; i < count; i++) {
        struct async_operation copy = {
            .kind = ASYNC_BULK_COPY,
            .lanes = lane_bit(lane),
            .reads = {{EXTENT_MEMORY, read, from + left}},
            .writes = {EXTENT_MEMORY, size, destinations[i]},
        };

        if (op->arg_count > COPY_MBARRIER) {
            copy.mbarrier = receiving_mbarrier(lane_get(warp, op->arg[COPY_MBARRIER], lane), destinations[i]);
            copy.mbarrier_bytes = size;
        } else {
            copy.queue = QUEUE_BULK_COPIES;
        }

        if (!deliver(warp, op, batch, &copy, bytes))
            return false;
        if (tracer)
            tracer->move(warp, op, data_in_memory(lane, destinations[i] + left), data_in_memory(lane, from + left),
                         read, op->operation != NO_REDUCTION);
    }
    return true;
}

static const struct op *copy_bulk(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return bulk_run(warp, op, lanes, copy_bulk_for_lane);
}

static bool store_remote_for_lane(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch)
{
    uint32_t element = ptx_type_bits(op->type) / 8;
    uint32_t count = op->arg_count - (uint32_t)REMOTE_VALUES;
    uint8_t bytes[MOST_REMOTE_ELEMENTS * sizeof(uint64_t)];
    for (size_t i = 0; i < count; i++) {
        uint64_t value = lane_get(warp, op->arg[REMOTE_VALUES + i], lane);
        memcpy(bytes + i * element, &value, element);
    }

    uint64_t to = lane_get(warp, op->arg[REMOTE_TO], lane);
    struct async_operation store = {
        .kind = ASYNC_REMOTE_STORE,
        .lanes = lane_bit(lane),
        .writes = {EXTENT_MEMORY, count * element, to},
        .mbarrier = receiving_mbarrier(lane_get(warp, op->arg[REMOTE_MBARRIER], lane), to),
        .mbarrier_bytes = count * element,
    };
    if (!deliver(warp, op, batch, &store, bytes))
        return false;

    const struct tracer *tracer = tracer_for(warp, op);
    for (size_t i = 0; tracer && i < count; i++)
        tracer->move(warp, op, data_in_memory(lane, to + i * element),
                     data_in_register(op->arg[REMOTE_VALUES + i], lane, 0), element, op->operation != NO_REDUCTION);
    return true;
}

static const struct op *store_remote(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return bulk_run(warp, op, lanes, store_remote_for_lane);
}

void decode_remote_store(struct decoder *decoder, bool reduces)
{
    enum ptx_space space;
    enum ptx_type type;
    unsigned count = take_elements(decoder, &type);
    take_space(decoder, &space);
    take_all(decoder, "weak|relaxed|cluster|mbarrier::complete_tx::bytes");
    decoder->op.operation = reduces ? (uint8_t)take_atomic_operation(decoder) : NO_REDUCTION;
    decoder->op.type = type;

    add_generic_address(decoder, operand_at(decoder, 0), space);
    add_generic_address(decoder, operand_at(decoder, 2), space);
    add_sources(decoder, operand_at(decoder, 1), count, decoder->op.type);
    emit(decoder, OP_ASYNC_STORE, store_remote);
}

// The two addresses have been added.
static void emit_bulk_copy(struct decoder *decoder)
{
    decoder->op.operation = NO_REDUCTION;
    if (take(decoder, "reduce")) {
        decoder->op.operation = (uint8_t)take_atomic_operation(decoder);
        decoder->op.type = take_type(decoder);
    }
    take(decoder, "bulk_group");

    add_source(decoder, operand_at(decoder, 2), PTX_U32);
    bool has_mbarrier = take(decoder, "mbarrier::complete_tx::bytes");
    bool has_margins = take(decoder, "ignore_oob");
    if (has_mbarrier)
        add_generic_address(decoder, operand_at(decoder, has_margins ? 5 : 3), PTX_SHARED);
    if (has_margins) {
        add_source(decoder, operand_at(decoder, 3), PTX_U32);
        add_source(decoder, operand_at(decoder, 4), PTX_U32);
    }
    if (take(decoder, "multicast::cluster"))
        add_source(decoder, operand_at(decoder, has_mbarrier ? 4 : 3), PTX_B16);
    emit(decoder, OP_ASYNC_COPY, copy_bulk);
}

// The two addresses have been added. Then come the size, perhaps how much of it to read, and perhaps a cache policy.
static void emit_small_copy(struct decoder *decoder)
{
    take(decoder, "ca|cg");
    int64_t size = operand_at(decoder, 2)->value;
    decoder->op.copy_bytes = size;
    if (size != 4 && size != 8 && size != LARGEST_SMALL_COPY)
        refuse(decoder, "it must copy 4, 8 or 16 bytes");

    unsigned count_without_read = ptx_has_modifier(decoder->opcode, PTX_MOD_CACHE_HINT) ? 4 : 3;
    bool reads_part = decoder->instruction->operand_count > count_without_read;
    const struct ptx_operand *read = operand_at(decoder, reads_part ? 3 : 2);
    add_source(decoder, read, is_register_of_width(decoder, read, WIDTH_PREDICATE) ? PTX_PRED : PTX_U32);
    emit(decoder, OP_ASYNC_COPY, copy_small);
}

static void emit_copy_step(struct decoder *decoder, enum copy_step step, bool is_bulk)
{
    decoder->op.operation = (uint8_t)step;
    if (step == WAIT_GROUP)
        decoder->op.pending_groups = (uint32_t)operand_at(decoder, 0)->value;
    if (step == WAIT_GROUP && is_bulk && take(decoder, "read"))
        decoder->op.operation = WAIT_GROUP_READS;
    emit(decoder, OP_ADVANCE_COPIES, is_bulk ? advance_bulk_copies : advance_small_copies);
}

// For cp.async.mbarrier.arrive.
static void emit_hand_over(struct decoder *decoder, enum ptx_space space)
{
    take(decoder, "arrive");
    take_type(decoder);
    emit_arrival_after_copies(decoder, operand_at(decoder, 0), space, take(decoder, "noinc"));
}

static void decode_copy(struct decoder *decoder, int unused)
{
    enum ptx_space to, from;
    take(decoder, "async");
    bool is_bulk = take(decoder, "bulk");
    take_space(decoder, &to);
    take_space(decoder, &from);
    take_cache_hints(decoder);

    int step = take_any(decoder, "commit_group|wait_group|wait_all");
    if (step >= 0) {
        emit_copy_step(decoder, (enum copy_step)step, is_bulk);
        return;
    }

    if (is_bulk && take(decoder, "tensor")) {
        decode_tensor_copy(decoder, to);
        return;
    }

    if (take(decoder, "prefetch")) { // Caches change no result.
        take(decoder, "L2");
        ignore_other_operands(decoder);
        return;
    }

    if (take(decoder, "mbarrier")) {
        emit_hand_over(decoder, to);
        return;
    }

    add_generic_address(decoder, operand_at(decoder, 0), to);
    add_generic_address(decoder, operand_at(decoder, 1), from);
    if (is_bulk)
        emit_bulk_copy(decoder);
    else
        emit_small_copy(decoder);
}

static const struct decoder_row rows[] = {
    {PTX_MBARRIER, decode_mbarrier, .forms = MBARRIER_FORMS},
    {PTX_CP, decode_copy, .forms = COPY_FORMS},
    {PTX_TENSORMAP, decode_tensormap, .forms = TENSORMAP_FORMS},
};

FAMILY(async_family, "mbarrier and asynchronous copies", rows);
