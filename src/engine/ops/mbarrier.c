// The mbarrier instruction.
#include "engine/ops/mbarrier.h"

#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/observer.h"
#include "engine/ops/addresses.h"

// The layout of the 64 bits is the engine's own, since programs treat it as opaque.
union mbarrier {
    uint64_t bits;
    struct {
        uint64_t pending : 20, expected : 20; // Arrivals: those still to come in this phase, and those of each phase.
        int64_t transactions : 23;            // The bytes still to come.
        uint64_t phase : 1;
    };
};

// An op's `operation`, in the order that decode_mbarrier lists them.
enum mbarrier_action { INIT, INVALIDATE, EXPECT, COMPLETE, ARRIVE, ARRIVE_DROP, TEST_WAIT, TRY_WAIT, PENDING_COUNT };

enum mbarrier_mode {
    WITH_EXPECT = 1, // The arrival's operand is a number of bytes to expect.
    BY_PARITY = 2,   // The wait's operand is a phase, and not a state that an arrival gave.
    AFTER_COPIES = 4,
};

static bool is_arrival(int action)
{
    return action == ARRIVE || action == ARRIVE_DROP;
}

static bool is_wait(int action)
{
    return action == TEST_WAIT || action == TRY_WAIT;
}

static void end_phase_if_complete(struct warp *warp, union mbarrier *barrier)
{
    warp->block->cluster->progressed = true;
    if (barrier->pending == 0 && barrier->transactions == 0) {
        barrier->phase ^= 1;
        barrier->pending = barrier->expected;
    }
}

static void arrive(const struct op *op, union mbarrier *barrier, uint64_t operand)
{
    uint64_t count = operand;
    if (op->mbarrier_mode & WITH_EXPECT) {
        barrier->transactions += (int64_t)operand;
        count = 1;
    }
    if (op->operation == ARRIVE_DROP)
        barrier->expected -= count;
    barrier->pending -= count;
}

// A wait gives whether the phase is over, and an arrival gives the state before it.
static uint64_t act(struct warp *warp, const struct op *op, union mbarrier *barrier, uint64_t operand)
{
    union mbarrier before = *barrier;
    switch ((enum mbarrier_action)op->operation) {
    case INIT:
        *barrier = (union mbarrier){.pending = operand, .expected = operand};
        return 0;
    case TEST_WAIT:
    case TRY_WAIT:
        return barrier->phase != (op->mbarrier_mode & BY_PARITY ? operand & 1 : (union mbarrier){operand}.phase);
    case EXPECT:
        barrier->transactions += (int64_t)operand;
        break;
    case COMPLETE:
        barrier->transactions -= (int64_t)operand;
        break;
    case ARRIVE:
    case ARRIVE_DROP:
        arrive(op, barrier, operand);
        break;
    default:
        return 0;
    }

    end_phase_if_complete(warp, barrier);
    return before.bits;
}

static bool find_mbarriers(struct warp *warp, const struct op *op, uint32_t lanes, const uint64_t *addresses,
                           struct lane_bytes *bytes)
{
    uint32_t mode = MEMORY_SHARED | MEMORY_READ | MEMORY_WRITE | MEMORY_OPAQUE;
    return access_lanes(warp, op, lanes, addresses, sizeof(union mbarrier), mode, bytes);
}

// The sources are the barrier's address and one operand. A wait never blocks: the program loops until it succeeds.
static const struct op *run_mbarrier(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const slot_t *sources = op->arg + op->result_count;
    struct lane_bytes bytes;
    if (!find_mbarriers(warp, op, lanes, row(warp, sources[0]), &bytes))
        return LEAVE;
    if (op->mbarrier_mode & AFTER_COPIES && observer_of(warp))
        observer_of(warp)->advance_copies(warp, lanes, COPIES_HANDED_TO_MBARRIER, 0);

    bool waits = is_wait(op->operation);
    bool signals = op->operation == COMPLETE || is_arrival(op->operation);
    uint64_t result = 0;
    EACH_LANE(lane, lanes) {
        result = act(warp, op, (union mbarrier *)bytes.at[lane], lane_get(warp, sources[1], lane));
        if (observer_of(warp) && (signals || (waits && result)))
            observer_of(warp)->signal(warp, lane, lane_get(warp, sources[0], lane), waits);
        if (op->result_count)
            lane_set(warp, op->arg[0], lane, result);
    }

    if (waits && !result)
        warp_note_poll(warp, warp->polled_addresses[0]);
    return op + 1;
}

bool mbarrier_complete_bytes(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, size_t size)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    addresses[lane] = address;
    if (!find_mbarriers(warp, op, lane_bit(lane), addresses, &bytes))
        return false;

    union mbarrier *barrier = (union mbarrier *)bytes.at[lane];
    barrier->transactions -= (int64_t)size;
    if (observer_of(warp))
        observer_of(warp)->signal(warp, lane, address, false);
    end_phase_if_complete(warp, barrier);
    return true;
}

static uint64_t pending_count(const struct op *op, struct lane *lane)
{
    return (union mbarrier){lane->a}.pending;
}

// The operands are a result if the action has one, the address, and perhaps a count or a state.
static void add_operands(struct decoder *decoder, enum mbarrier_action action, enum ptx_space space)
{
    bool has_result = is_arrival(action) || is_wait(action);
    if (has_result)
        add_result(decoder, operand_at(decoder, 0), is_wait(action) ? PTX_PRED : PTX_B64);

    unsigned address = has_result ? 1 : 0;
    add_generic_address(decoder, operand_at(decoder, address), space);

    unsigned count = decoder->instruction->operand_count;
    bool takes_state = is_wait(action) && !(decoder->op.mbarrier_mode & BY_PARITY);
    if (address + 1 < count)
        add_source(decoder, operand_at(decoder, address + 1), takes_state ? PTX_B64 : PTX_B32);
    else
        add_constant(decoder, 1);

    if (action == TRY_WAIT && address + 2 < count)
        operand_at(decoder, address + 2); // It says how long to wait at most.
}

void decode_mbarrier(struct decoder *decoder, int unused)
{
    enum mbarrier_action action =
        take_or_first(decoder, "init|inval|expect_tx|complete_tx|arrive|arrive_drop|test_wait|try_wait|pending_count");
    take_type(decoder);
    if (action == PENDING_COUNT) {
        EMIT_SCALAR(decoder, pending_count, PTX_U32, PTX_B64);
        return;
    }

    decoder->op.operation = (uint8_t)action;
    if (take(decoder, "expect_tx"))
        decoder->op.mbarrier_mode |= WITH_EXPECT;
    if (take(decoder, "parity"))
        decoder->op.mbarrier_mode |= BY_PARITY;
    take(decoder, "noComplete");
    take(decoder, "release|acquire|relaxed");
    take(decoder, "cta|cluster");

    enum ptx_space space;
    take_space(decoder, &space);
    add_operands(decoder, action, space);
    emit(decoder, OP_MBARRIER, run_mbarrier);
}

void emit_arrival_after_copies(struct decoder *decoder, const struct ptx_operand *address, enum ptx_space space)
{
    decoder->op.operation = ARRIVE;
    decoder->op.mbarrier_mode = AFTER_COPIES;
    add_generic_address(decoder, address, space);
    add_constant(decoder, 1);
    emit(decoder, OP_MBARRIER, run_mbarrier);
}
