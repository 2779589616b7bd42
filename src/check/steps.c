// Follows taints from each op's sources to its results, and has those that the op uses reported.
#include "check/steps.h"

#include "check/state.h"
#include "check/uses.h"
#include "engine/ops/float.h"

enum {
    LANEWISE_ARGS = 4,    // The most sources, and the most results, that a lanewise op has.
    NARROW_BITS = 0xffff, // The bits of a register that an op of any width reads.
};

// What an op's results will be tainted with. It is worked out before the op runs, since that may replace the sources.
struct result_taints {
    uint32_t lanes;
    struct lane_taint of[WARP_SIZE];
    uint64_t bits[WARP_SIZE][LANEWISE_ARGS]; // The unknown bits of each result.
};

// Runs a lanewise op twice, with the unknown bits clear and then set. The bits that differ are the unknown ones.
static void find_unknown_bits(const struct warp *warp, const struct op *op, unsigned lane,
                              uint64_t unknown[LANEWISE_ARGS])
{
    uint64_t clear[LANEWISE_ARGS] = {0};
    uint64_t set[LANEWISE_ARGS] = {0};
    for (unsigned i = 0; i + op->result_count < op->arg_count; i++) {
        slot_t slot = op->args[op->result_count + i];
        const struct taint *taint = find_taint(warp, slot, lane_bit(lane));
        uint64_t bits = taint ? taint->of[lane].bits : 0;
        clear[i] = lane_get(warp, slot, lane) & ~bits;
        set[i] = clear[i] | bits;
    }

    struct lane low = {clear[0], clear[1], clear[2], clear[3]};
    struct lane high = {set[0], set[1], set[2], set[3]};
    unknown[0] = op->scalar(op, &low) ^ op->scalar(op, &high);
    for (unsigned i = 1; i < LANEWISE_ARGS; i++)
        unknown[i] = low.more[i - 1] ^ high.more[i - 1];
}

// Whether the taint of one lane of a source has any bearing on the op's results.
static bool taint_matters(const struct warp *warp, const struct op *op, slot_t slot, unsigned lane,
                          const struct lane_taint *taint)
{
    enum symptom symptom;
    if (taint->symptom == SYMPTOM_NAN)
        return finite_is_lost(taint, lane_get(warp, slot, lane), register_bits(slot), &symptom);

    bool copies = op_info_of(warp->frame, op)->role == ROLE_COPY;
    if (copies || taint->bits & NARROW_BITS || !(op->flags & OP_LANEWISE))
        return true;

    // Narrow values sit in wider registers, whose other bits mean nothing. Only the op knows whether it reads them.
    uint64_t unknown[LANEWISE_ARGS];
    find_unknown_bits(warp, op, lane, unknown);
    return unknown[0] != 0;
}

// Whether an op of the user's own -G code uses a taint, as against passing it on.
static bool is_use_as_written(enum op_role role, const struct lane_taint *taint)
{
    if (taint->symptom == SYMPTOM_NAN)
        return true;
    return role != ROLE_COPY && taint->symptom != SYMPTOM_ABSENT_LANE && !taint->may_be_padding;
}

// A result takes the taint of the first source that has been computed from, or else that of the last source.
static void pass_on(struct result_taints *results, unsigned lane, const struct lane_taint *taint)
{
    if (has_lane(results->lanes, lane) && results->of[lane].first_use)
        return;
    results->lanes |= lane_bit(lane);
    results->of[lane] = *taint;
}

static void follow_source(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes,
                          struct result_taints *results)
{
    const struct taint *taint = find_taint(warp, slot, lanes);
    if (!taint)
        return;

    enum op_role role = op_info_of(warp->frame, op)->role;
    bool as_written = strictness_at(warp, warp->frame, op) == CODE_AS_WRITTEN;
    uint32_t used = 0;
    EACH_LANE(lane, taint->lanes & lanes) {
        const struct lane_taint *own = &taint->of[lane];
        if (!taint_matters(warp, op, slot, lane, own))
            continue;

        if (as_written && is_use_as_written(role, own))
            used |= lane_bit(lane);
        else
            pass_on(results, lane, own);
    }

    if (used)
        use_lanes(warp, op, slot, used, USE_ARITHMETIC);
}

static bool has_unknown_bits(const struct warp *warp, slot_t slot, unsigned lane, uint64_t bits)
{
    const struct taint *taint = find_taint(warp, slot, lane_bit(lane));
    return taint && taint->of[lane].bits & bits;
}

// The two floats of a packed pair have nothing to do with each other, and one may be padding.
static uint64_t unknown_floats(const struct warp *warp, const struct op *op, unsigned lane)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    unsigned bits = ptx_type_bits(element_type(info->float_type));
    unsigned source_bits = ptx_type_bits(element_type(info->source_type));
    if (ptx_type_bits(info->float_type) != 2 * bits)
        return low_bits(UINT64_MAX, ptx_type_bits(info->float_type));

    uint64_t unknown = 0;
    for (unsigned half = 0; half < 2; half++) {
        bool is_unknown = false;
        if (source_bits == ptx_type_bits(info->source_type)) {
            // A conversion that makes a pair takes the upper element first.
            is_unknown = has_unknown_bits(warp, op->args[MIN(2 - half, op->arg_count - 1U)], lane, UINT64_MAX);
        } else {
            for (unsigned arg = 1; arg < op->arg_count; arg++)
                is_unknown |= has_unknown_bits(warp, op->args[arg], lane,
                                               low_bits(UINT64_MAX, source_bits) << half * source_bits);
        }

        if (is_unknown)
            unknown |= low_bits(UINT64_MAX, bits) << half * bits;
    }
    return unknown;
}

// A copy keeps track of which bits are unknown. After arithmetic, all those of the number are.
static void follow_pure_op(struct warp *warp, const struct op *op, uint32_t lanes, struct result_taints *results)
{
    for (unsigned arg = op->result_count; arg < op->arg_count; arg++)
        follow_source(warp, op, op->args[arg], lanes, results);

    const struct op_info *info = op_info_of(warp->frame, op);
    EACH_LANE(lane, results->lanes) {
        if (info->role == ROLE_COPY) {
            find_unknown_bits(warp, op, lane, results->bits[lane]);
            continue;
        }

        memset(results->bits[lane], UINT8_MAX, sizeof results->bits[lane]);
        if (info->float_type)
            results->bits[lane][0] = unknown_floats(warp, op, lane);
        results->of[lane].float_type = (uint8_t)element_type(info->float_type);
        if (!results->of[lane].first_use)
            results->of[lane].first_use = site_at(warp, warp->frame, op);
    }
}

static void check_sources(struct warp *warp, const struct op *op, uint32_t lanes, struct result_taints *results)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    int address = address_arg(op, info);
    if (address != NO_ADDRESS_ARG)
        use_outside_library(warp, op, op->args[address], lanes, USE_ADDRESS);

    if (op_effects(op)->is_pure)
        follow_pure_op(warp, op, lanes, results);

    if (info->role == ROLE_ATOMIC)
        for (int arg = address + 1; arg < op->arg_count; arg++)
            use_lanes(warp, op, op->args[arg], lanes_beyond_padding(warp, op->args[arg], lanes), USE_ATOMIC);
}

static void check_floats(struct warp *warp, const struct op *op, uint32_t lanes, struct result_taints *results)
{
    // One half of a pair may have been lost before, and the other only now.
    uint32_t lost_before = results->lanes;
    EACH_LANE(lane, finite_step(warp, op, lanes, results->of)) {
        uint64_t earlier_bits = has_lane(lost_before, lane) ? results->bits[lane][0] : 0;
        results->lanes |= lane_bit(lane);
        results->bits[lane][0] = results->of[lane].bits | earlier_bits;
    }
}

static void taint_results(struct warp *warp, const struct op *op, uint32_t frame_offset, uint32_t lanes,
                          const struct result_taints *results)
{
    // The results of a warp-wide instruction get their taints when its lanes meet.
    if (op_effects(op)->reads_late && !op_effects(op)->calls)
        return;

    for (unsigned i = 0; i < op->result_count; i++) {
        taint_clear(warp, frame_offset, op->args[i], lanes & ~results->lanes);
        EACH_LANE(lane, results->lanes) {
            struct lane_taint taint = results->of[lane];
            taint.bits = results->bits[lane][MIN(i, LANEWISE_ARGS - 1U)];
            taint_set(warp, frame_offset, op->args[i], lane, taint);
        }
    }
}

static void drop_dying_taints(struct warp *warp, const struct op *op, uint32_t frame_offset, uint32_t lanes,
                              unsigned dying_args)
{
    for (; dying_args; dying_args &= dying_args - 1)
        taint_clear(warp, frame_offset, op->args[__builtin_ctz(dying_args)], lanes);
}

const struct op *checked_step(struct warp *warp, const struct op *op, uint32_t lanes)
{
    // These are read first, because a call or a return changes the warp's frame.
    uint32_t frame_offset = warp->frame->offset;
    unsigned dying_args = op_info_of(warp->frame, op)->dying_args;
    bool checks_floats = looks_for(warp, FINDING_NAN);
    taints_catch_up(warp, op, lanes);

    uint32_t active = lanes;
    if (has_guard(op)) {
        use_outside_library(warp, op, op->guard, lanes, USE_BRANCH);
        active = warp_guarded_lanes(warp, op, lanes);
    }

    struct result_taints results; // It is large, so only what is used is set.
    results.lanes = 0;
    if (has_taints(warp))
        check_sources(warp, op, active, &results);
    if (checks_floats)
        check_floats(warp, op, active, &results);
    if (warp->checks->accumulators.is_followed && !warp->runner->alarm.warp)
        accumulators_step(warp, op, active);
    if (warp_was_alarmed(warp, op))
        return LEAVE;

    const struct op *next = op_untrapped(op)(warp, op, lanes);
    if ((has_taints(warp) || results.lanes) && !warp->runner->stopped) {
        taint_results(warp, op, frame_offset, active, &results);
        drop_dying_taints(warp, op, frame_offset, active, dying_args);
    }

    bool has_values_to_follow = has_taints(warp) || warp->checks->taints.deferred.list.count;
    if (!has_values_to_follow && !checks_floats && !warp->checks->accumulators.is_followed)
        warp_observe_each_op(warp, false);
    return next;
}
