// mbarrier objects and asynchronous copies. A copy happens when it is issued, which is one of the orders allowed.
#include "engine/access.h"
#include "engine/decoder.h"
#include "engine/observer.h"

// The layout of the 64 bits is the engine's own; programs treat it as opaque.
union mbarrier {
    uint64_t bits;
    struct {
        uint64_t pending : 20, expected : 20;
        int64_t transactions : 23;
        uint64_t phase : 1;
    };
};

enum action { INIT, INVALIDATE, EXPECT, COMPLETE, ARRIVE, ARRIVE_DROP, TEST, TRY, PENDING_COUNT };
enum { WITH_EXPECT = 1, BY_PARITY = 2, AFTER_COPIES = 4 };
enum { SHARED_UPDATE = MEMORY_SHARED | MEMORY_READ | MEMORY_WRITE | MEMORY_OPAQUE };

static void settle(struct warp *warp, union mbarrier *barrier)
{
    warp->block->cluster->progressed = true;
    if (barrier->pending == 0 && barrier->transactions == 0) {
        barrier->phase ^= 1;
        barrier->pending = barrier->expected;
    }
}

static uint64_t act(struct warp *warp, const struct op *op, union mbarrier *barrier, uint64_t operand)
{
    union mbarrier before = *barrier;
    switch ((enum action)op->variant) {
    case INIT:
        *barrier = (union mbarrier){.pending = operand, .expected = operand};
        return 0;
    case TEST:
    case TRY:
        return barrier->phase != (op->mode & BY_PARITY ? operand & 1 : (union mbarrier){operand}.phase);
    case EXPECT:
    case COMPLETE:
        barrier->transactions += op->variant == EXPECT ? (int64_t)operand : -(int64_t)operand;
        break;
    case ARRIVE:
    case ARRIVE_DROP:
        if (op->mode & WITH_EXPECT) {
            barrier->transactions += (int64_t)operand;
            operand = 1;
        }
        barrier->expected -= op->variant == ARRIVE_DROP ? operand : 0;
        barrier->pending -= operand;
        break;
    default:
        return 0;
    }
    settle(warp, barrier);
    return before.bits;
}

static bool find_mbarriers(struct warp *warp, const struct op *op, uint32_t lanes, slot_t slot,
                           struct lane_bytes *bytes)
{
    return access_lanes(warp, op, lanes, row(warp, slot), sizeof(union mbarrier), SHARED_UPDATE, bytes);
}

// The sources are the barrier's address and one operand.
static const struct op *run_mbarrier(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const slot_t *sources = op->arg + op->result_count;
    struct lane_bytes bytes;
    if (!find_mbarriers(warp, op, lanes, sources[0], &bytes))
        return LEAVE;
    if (op->mode & AFTER_COPIES && observer_of(warp))
        observer_of(warp)->advance_copies(warp, lanes, COPIES_HANDED_TO_MBARRIER, 0);
    uint64_t result = 0;
    EACH_LANE(lane, lanes) {
        result = act(warp, op, (union mbarrier *)bytes.at[lane], lane_get(warp, sources[1], lane));
        if (observer_of(warp) && op->variant >= COMPLETE && (op->variant < TEST || result))
            observer_of(warp)->signal(warp, lane, lane_get(warp, sources[0], lane), op->variant >= TEST);
        if (op->result_count)
            lane_set(warp, op->arg[0], lane, result);
    }
    if (op->variant >= TEST && !result)
        warp_note_poll(warp, warp->polled_addresses[0]);
    return op + 1;
}

static uint64_t pending_count(const struct op *op, struct lane *lane)
{
    return (union mbarrier){lane->a}.pending;
}

static void decode_mbarrier(struct decoder *decoder, int unused)
{
    enum ptx_space space;
    int action =
        take_any(decoder, "init|inval|expect_tx|complete_tx|arrive|arrive_drop|test_wait|try_wait|pending_count");
    take_type(decoder);
    if (action == PENDING_COUNT) {
        EMIT_SCALAR(decoder, pending_count, PTX_U32, PTX_B64);
        return;
    }
    decoder->op.variant = (uint8_t)MAX(action, 0);
    take_flag(decoder, "expect_tx", WITH_EXPECT);
    take_flag(decoder, "parity", BY_PARITY);
    take(decoder, "noComplete");
    take(decoder, "release|acquire|relaxed");
    take(decoder, "cta|cluster");
    take_space(decoder, &space);
    unsigned next = 0, count = decoder->instruction->operand_count;
    if (action >= ARRIVE)
        add_result(decoder, operand_at(decoder, next++), action >= TEST ? PTX_PRED : PTX_B64);
    add_generic_address(decoder, operand_at(decoder, next++), space);
    if (next < count)
        add_source(decoder, operand_at(decoder, next++),
                   action >= TEST && !(decoder->op.mode & BY_PARITY) ? PTX_B64 : PTX_B32);
    else
        add_constant(decoder, 1);
    if (action == TRY && next < count)
        operand_at(decoder, next); // How long to wait.
    emit(decoder, OP_MBARRIER, run_mbarrier);
}

// The sources are the destination, the source, and how many of the `immediate` bytes to read. The rest become zero.
static const struct op *copy_small(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t size = (uint32_t)op->immediate, whole = 0;
    uint8_t staged[WARP_SIZE][16] = {0};
    struct lane_bytes from, to;
    EACH_LANE(lane, lanes) {
        uint64_t read = lane_get(warp, op->arg[2], lane);
        read = slot_width(op->arg[2]) == WIDTH_PREDICATE ? !read * (uint64_t)size : read;
        whole |= (uint32_t)(read >= size) << lane;
        if (read < size && !access_copy(warp, op, lane, lane_get(warp, op->arg[1], lane), staged[lane], read,
                                        MEMORY_GLOBAL | MEMORY_READ))
            return LEAVE;
    }
    if (!access_lanes(warp, op, whole, row(warp, op->arg[1]), size, MEMORY_GLOBAL | MEMORY_READ, &from) ||
        !access_lanes(warp, op, lanes, row(warp, op->arg[0]), size, MEMORY_SHARED | MEMORY_WRITE, &to))
        return LEAVE;
    EACH_LANE(lane, lanes)
        memcpy(to.at[lane], whole >> lane & 1 ? from.at[lane] : staged[lane], size);
    if (observer_of(warp))
        observer_of(warp)->issue_copy(warp, op, lanes, to.at, size);
    return op + 1;
}

static const struct op *advance_copies(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (observer_of(warp))
        observer_of(warp)->advance_copies(warp, lanes, op->variant, (uint32_t)op->immediate);
    return op + 1;
}

static void emit_copy_step(struct decoder *decoder, enum copy_step step)
{
    decoder->op.variant = (uint8_t)step;
    decoder->op.immediate = step == COPY_GROUPS_AWAITED ? operand_at(decoder, 0)->value : 0;
    emit(decoder, OP_ADVANCE_COPIES, advance_copies);
}

enum { NO_REDUCTION = 0xff, BULK_UNIT = 16, LARGEST_BULK = 1 << 20 };

static void combine(const struct op *op, uint8_t *into, const uint8_t *values, size_t size, bool global)
{
    for (size_t at = 0, element = ptx_type_bits(op->type) / 8; at + element <= size; at += element) {
        uint64_t old = 0, value = 0;
        memcpy(&old, into + at, element);
        memcpy(&value, values + at, element);
        memcpy(into + at, &(uint64_t){atomic_combine(op->variant, op->type, global, old, value, 0)}, element);
    }
}

static bool deliver(struct warp *warp, const struct op *op, unsigned lane, uint64_t to, uint8_t *bytes, size_t size)
{
    const uint32_t anywhere = MEMORY_GLOBAL | MEMORY_SHARED;
    AUTO_FREE uint8_t *old = allocate(size);
    if (!access_copy(warp, op, lane, to, old, size, anywhere | MEMORY_WRITE | MEMORY_PROBE))
        return false;
    if (op->variant == NO_REDUCTION)
        return access_copy(warp, op, lane, to, bytes, size, anywhere | MEMORY_WRITE);
    pthread_mutex_lock(&warp->runner->launch->lock);
    access_copy(warp, op, lane, to, old, size, anywhere | MEMORY_READ);
    combine(op, old, bytes, size, false);
    access_copy(warp, op, lane, to, old, size, anywhere | MEMORY_WRITE);
    pthread_mutex_unlock(&warp->runner->launch->lock);
    return true;
}

// The barrier is named as the issuing block sees it, but lies in the block that receives the bytes.
static bool signal_arrival(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, uint64_t to,
                           size_t size)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    addresses[lane] = to - low_bits(to, SHARED_RANK_SHIFT) + low_bits(address, SHARED_RANK_SHIFT);
    if (!access_lanes(warp, op, 1U << lane, addresses, sizeof(union mbarrier), SHARED_UPDATE, &bytes))
        return false;
    union mbarrier *barrier = (union mbarrier *)bytes.at[lane];
    barrier->transactions -= (int64_t)size;
    if (observer_of(warp))
        observer_of(warp)->signal(warp, lane, addresses[lane], false);
    settle(warp, barrier);
    return true;
}

// The sources are the destination, the source, the size, and perhaps an mbarrier and a mask of blocks to copy to.
static bool copy_bulk_for(struct warp *warp, const struct op *op, unsigned lane)
{
    uint64_t to = lane_get(warp, op->arg[0], lane), from = lane_get(warp, op->arg[1], lane);
    size_t size = MIN(lane_get(warp, op->arg[2], lane), LARGEST_BULK);
    if ((to | from | size) % BULK_UNIT) {
        warp_fault(warp, op, lane,
                   (struct fault){FAULT_MISALIGNED, to % BULK_UNIT ? ACCESS_WRITE : ACCESS_READ,
                                  to % BULK_UNIT ? to : from + (from % BULK_UNIT ? 0 : size), BULK_UNIT});
        return false;
    }
    AUTO_FREE uint8_t *bytes = allocate(size);
    if (!access_copy(warp, op, lane, from, bytes, size, MEMORY_GLOBAL | MEMORY_SHARED | MEMORY_READ))
        return false;
    bool multicast = op->arg_count == 5;
    EACH_LANE(rank, multicast ? (uint16_t)lane_get(warp, op->arg[4], lane) : 1) {
        if (multicast)
            to = SHARED_WINDOW + ((rank + 1) << SHARED_RANK_SHIFT) + low_bits(to, SHARED_RANK_SHIFT);
        if (!deliver(warp, op, lane, to, bytes, size) ||
            (op->arg_count > 3 && !signal_arrival(warp, op, lane, lane_get(warp, op->arg[3], lane), to, size)))
            return false;
    }
    return true;
}

static const struct op *copy_bulk(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (!in_window(lane_get(warp, op->arg[0], first_lane(lanes)), SHARED_WINDOW) && warp_must_wait(warp, op))
        return LEAVE;
    EACH_LANE(lane, lanes)
        if (!copy_bulk_for(warp, op, lane))
            return LEAVE;
    return op + 1;
}

// The sources are the destination, an mbarrier, and the values.
static const struct op *store_remote(struct warp *warp, const struct op *op, uint32_t lanes)
{
    size_t element = ptx_type_bits(op->type) / 8, size = element * (op->arg_count - 2U);
    EACH_LANE(lane, lanes) {
        uint8_t bytes[40];
        for (size_t i = 2; i < op->arg_count; i++)
            memcpy(bytes + (i - 2) * element, &(uint64_t){lane_get(warp, op->arg[i], lane)}, sizeof(uint64_t));
        uint64_t to = lane_get(warp, op->arg[0], lane);
        if (!deliver(warp, op, lane, to, bytes, size) ||
            !signal_arrival(warp, op, lane, lane_get(warp, op->arg[1], lane), to, size))
            return LEAVE;
    }
    return op + 1;
}

void decode_remote_store(struct decoder *decoder, bool reduces)
{
    enum ptx_space space;
    unsigned count = take_vector(decoder);
    take_space(decoder, &space);
    while (take(decoder, "weak|relaxed|cluster|mbarrier::complete_tx::bytes"))
        continue;
    decoder->op.variant = reduces ? (uint8_t)take_atomic_operation(decoder) : NO_REDUCTION;
    decoder->op.type = take_type(decoder);
    if (count > 4 || ptx_type_bits(decoder->op.type) < 32)
        refuse(decoder, "an access of its size is not modelled");
    add_generic_address(decoder, operand_at(decoder, 0), space);
    add_generic_address(decoder, operand_at(decoder, 2), space);
    for (unsigned i = 0; i < count; i++)
        add_source(decoder, element_at(decoder, operand_at(decoder, 1), count, i), decoder->op.type);
    emit(decoder, OP_ASYNC_STORE, store_remote);
}

static void decode_bulk(struct decoder *decoder)
{
    unsigned next = 3;
    decoder->op.variant = NO_REDUCTION;
    if (take(decoder, "reduce")) {
        decoder->op.variant = (uint8_t)take_atomic_operation(decoder);
        decoder->op.type = take_type(decoder);
        if (ptx_type_bits(decoder->op.type) < 16)
            refuse(decoder, "its type is not modelled");
    }
    take(decoder, "bulk_group");
    add_source(decoder, operand_at(decoder, 2), PTX_U32);
    if (take(decoder, "mbarrier::complete_tx::bytes"))
        add_generic_address(decoder, operand_at(decoder, next++), PTX_SHARED);
    if (take(decoder, "multicast::cluster"))
        add_source(decoder, operand_at(decoder, next), PTX_B16);
    emit(decoder, OP_ASYNC_COPY, copy_bulk);
}

static void decode_arrival(struct decoder *decoder, enum ptx_space space)
{
    take(decoder, "arrive");
    take_type(decoder);
    operand_at(decoder, 0);
    if (!take(decoder, "noinc")) { // It would raise the count, and lower it again at once.
        emit_copy_step(decoder, COPIES_HANDED_TO_MBARRIER);
        return;
    }
    decoder->op.variant = ARRIVE;
    decoder->op.mode |= AFTER_COPIES;
    add_generic_address(decoder, operand_at(decoder, 0), space);
    add_constant(decoder, 1);
    emit(decoder, OP_MBARRIER, run_mbarrier);
}

static void decode_copy(struct decoder *decoder, int unused)
{
    enum ptx_space to, from;
    take(decoder, "async");
    bool bulk = take(decoder, "bulk");
    take_space(decoder, &to);
    take_space(decoder, &from);
    take_cache_hints(decoder);
    int step = take_any(decoder, "commit_group|wait_group|wait_all|prefetch");
    if (step >= 0 && step <= ALL_COPIES_AWAITED && !bulk) {
        emit_copy_step(decoder, (enum copy_step)step);
        return;
    }
    if (step >= 0) {
        take(decoder, "read");
        take(decoder, "L2");
        decoder->operands_seen = decoder->instruction->operand_count;
        return;
    }
    if (take(decoder, "mbarrier")) {
        decode_arrival(decoder, to);
        return;
    }
    add_generic_address(decoder, operand_at(decoder, 0), to);
    add_generic_address(decoder, operand_at(decoder, 1), from);
    if (bulk) {
        decode_bulk(decoder);
        return;
    }
    take(decoder, "ca|cg");
    decoder->op.immediate = operand_at(decoder, 2)->value;
    if (decoder->op.immediate != 4 && decoder->op.immediate != 8 && decoder->op.immediate != 16)
        refuse(decoder, "it must copy 4, 8 or 16 bytes");
    bool has_policy = strstr(decoder->instruction->opcode, "cache_hint");
    const struct ptx_operand *read = operand_at(decoder, decoder->instruction->operand_count > 3U + has_policy ? 3 : 2);
    bool ignores =
        read->kind == PTX_OPERAND_REGISTER && decoder->lowering->values.items[read->index].width == WIDTH_PREDICATE;
    add_source(decoder, read, ignores ? PTX_PRED : PTX_U32);
    emit(decoder, OP_ASYNC_COPY, copy_small);
}

static const struct mnemonic mnemonics[] = {
    {"mbarrier", decode_mbarrier},
    {"cp", decode_copy},
};

FAMILY(async_family, "mbarrier and asynchronous copies", mnemonics);
