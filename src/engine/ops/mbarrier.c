// Decodes and runs mbarrier.
#include "engine/ops/mbarrier.h"

#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/mbarriers.h"
#include "engine/observer.h"
#include "engine/ops/addresses.h"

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

// Gives the barrier's state before the arrival.
static uint64_t arrive(struct cluster *cluster, const struct op *op, uint32_t key, uint32_t operand)
{
    union mbarrier *barrier = mbarrier_at(cluster, key);
    union mbarrier before = *barrier;
    bool expects = op->mbarrier_mode & WITH_EXPECT;
    uint32_t count = expects ? 1 : operand;

    if (op->operation == ARRIVE_DROP)
        barrier->expected -= count;
    mbarrier_count(cluster, key, count, expects ? -(int64_t)operand : 0);
    return before.bits;
}

// Gives whether the phase is over. What is in flight gets there only now that someone needs it.
//
// On a GPU it takes long enough for every warp to see the phase before, and programs rely on that. A warp that missed a
// phase would wait for ever, since it can tell phases apart only by their parity.
static bool test(struct warp *warp, const struct op *op, unsigned lane, uint32_t key, bool awaited)
{
    struct cluster *cluster = warp->block->cluster;
    const union mbarrier *barrier = mbarrier_at(cluster, key);
    if (barrier->phase != awaited || mbarrier_has_woken(warp, op, lane, key, awaited))
        return true;

    if (!mbarrier_phase_is_new(cluster, key))
        in_flight_deliver(cluster, key);
    return barrier->phase != awaited;
}

// Gives the instruction's result, if it has one. The instruction is not a wait.
static uint64_t act(struct cluster *cluster, const struct op *op, uint32_t key, uint64_t operand)
{
    switch ((enum mbarrier_action)op->operation) {
    case INIT:
        mbarrier_init(cluster, key, (uint32_t)operand);
        return 0;
    case INVALIDATE:
        mbarrier_invalidate(cluster, key);
        return 0;
    case EXPECT:
        mbarrier_count(cluster, key, 0, -(int64_t)operand);
        return 0;
    case COMPLETE:
        mbarrier_count(cluster, key, 0, (int64_t)operand);
        return 0;
    default:
        return arrive(cluster, op, key, (uint32_t)operand);
    }
}

// The sources of the handlers that follow.
enum { SOURCE_ADDRESS, SOURCE_OPERAND };

static uint64_t source_of(const struct warp *warp, const struct op *op, unsigned source, unsigned lane)
{
    return lane_get(warp, op->arg[op->result_count + source], lane);
}

// Gives false if the warp has stopped.
static bool access_barriers(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const uint64_t *addresses = row(warp, op->arg[op->result_count + SOURCE_ADDRESS]);
    struct lane_bytes bytes;
    return access_lanes(warp, op, lanes, addresses, sizeof(union mbarrier), MBARRIER_ACCESS, &bytes);
}

// The parity of the phase whose end a lane waits for.
static bool awaited_phase(const struct warp *warp, const struct op *op, unsigned lane)
{
    uint64_t operand = source_of(warp, op, SOURCE_OPERAND, lane);
    return op->mbarrier_mode & BY_PARITY ? operand & 1 : (union mbarrier){operand}.phase;
}

// Those of the lanes that name the same barrier as the first and, in a wait, the same phase.
static uint32_t lanes_like_first(const struct warp *warp, const struct op *op, uint32_t lanes)
{
    const uint64_t *addresses = row(warp, op->arg[op->result_count + SOURCE_ADDRESS]);
    unsigned first = first_lane(lanes);
    bool waits = is_wait(op->operation);
    bool phase = awaited_phase(warp, op, first);

    uint32_t alike = 0;
    EACH_LANE(lane, lanes)
        if (addresses[lane] == addresses[first] && (!waits || awaited_phase(warp, op, lane) == phase))
            alike |= lane_bit(lane);
    return alike;
}

// Makes one test for lanes that all ask the same. A barrier has no key if a checker has had a bad access to it skipped.
static bool wait_together(struct warp *warp, const struct op *op, uint32_t lanes)
{
    unsigned first = first_lane(lanes);
    uint64_t address = source_of(warp, op, SOURCE_ADDRESS, first);
    uint32_t key = mbarrier_key(warp, address);
    if (key == NO_MBARRIER)
        return false;

    bool is_over = test(warp, op, first, key, awaited_phase(warp, op, first));
    mbarrier_note_test(warp, op, lanes, key, is_over);
    if (is_over && observer_of(warp))
        observer_of(warp)->use_mbarrier(warp, op, lanes, key, MBARRIER_PASSED);
    return is_over;
}

// A wait never blocks: the program loops until it succeeds. Whole warps spin here, nearly always on one barrier.
static const struct op *run_wait(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t alike = lanes_like_first(warp, op, lanes);
    bool one_stands_for_all = alike == lanes && !warp->observed;
    if (!access_barriers(warp, op, one_stands_for_all ? lane_bit(first_lane(lanes)) : lanes))
        return LEAVE;

    uint32_t passed = 0;
    for (uint32_t left = lanes; left; left &= ~alike) {
        if (left != lanes)
            alike = lanes_like_first(warp, op, left);
        if (wait_together(warp, op, alike))
            passed |= alike;
    }

    uint32_t *result = predicate(warp, op->arg[0]);
    *result = (*result & ~lanes) | passed;
    if (passed != lanes)
        warp_note_failed_wait(warp);
    return op + 1;
}

static void report_change(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t key)
{
    const struct observer *observer = observer_of(warp);
    if (!observer)
        return;

    if (op->mbarrier_mode & AFTER_COPIES)
        observer->use_mbarrier(warp, op, lanes, key, MBARRIER_GIVEN_COPIES);

    if (op->operation == INIT)
        observer->use_mbarrier(warp, op, lanes, key, MBARRIER_STARTED);
    else if (op->operation == INVALIDATE)
        observer->use_mbarrier(warp, op, lanes, key, MBARRIER_ENDED);
    else if (op->operation != EXPECT)
        observer->use_mbarrier(warp, op, lanes, key, MBARRIER_ARRIVED);
}

// The lanes all name one barrier.
static void change_together(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct cluster *cluster = warp->block->cluster;
    uint32_t key = mbarrier_key(warp, source_of(warp, op, SOURCE_ADDRESS, first_lane(lanes)));
    bool renews = op->operation == INIT || op->operation == INVALIDATE;

    EACH_LANE(lane, lanes) {
        uint64_t result = 0;
        if (key != NO_MBARRIER) {
            // What comes after a phase's last arrival is for the next phase, so the bytes in flight get there first.
            if (renews || !mbarrier_at(cluster, key)->pending)
                in_flight_deliver(cluster, key);
            if (lane == first_lane(lanes))
                report_change(warp, op, lanes, key);
            result = act(cluster, op, key, source_of(warp, op, SOURCE_OPERAND, lane));
        }

        if (op->result_count)
            lane_set(warp, op->arg[0], lane, result);
    }
}

static const struct op *run_change(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (!access_barriers(warp, op, lanes))
        return LEAVE;
    if (op->mbarrier_mode & AFTER_COPIES)
        in_flight_finish(warp, lanes, QUEUE_COPIES, ASYNC_SIGNALLED);

    uint32_t alike;
    for (uint32_t left = lanes; left; left &= ~alike) {
        alike = lanes_like_first(warp, op, left);
        change_together(warp, op, alike);
    }
    return op + 1;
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
    emit(decoder, OP_MBARRIER, is_wait(action) ? run_wait : run_change);
}

void emit_arrival_after_copies(struct decoder *decoder, const struct ptx_operand *address, enum ptx_space space,
                               bool is_counted)
{
    // An arrival that is not counted would raise the barrier's count and lower it again, so it only expects no bytes.
    decoder->op.operation = is_counted ? ARRIVE : EXPECT;
    decoder->op.mbarrier_mode = AFTER_COPIES;
    add_generic_address(decoder, address, space);
    add_constant(decoder, is_counted ? 1 : 0);
    emit(decoder, OP_MBARRIER, run_change);
}
