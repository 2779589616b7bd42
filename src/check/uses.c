// Follows taints through each op, and reports those that the op uses.
#include "check/uses.h"

#include "check/finite.h"
#include "check/state.h"
#include "engine/ops/warpgroup_product.h"

enum {
    LANEWISE_ARGS = 4,    // The most sources, and the most results, that a lanewise op has.
    NARROW_BITS = 0xffff, // The bits of a register that an op of any width reads.
};

static bool has_taints(const struct warp *warp)
{
    return warp->checks->taints.registers.count > 0;
}

// As taint_find, in the frame that is running.
static const struct taint *find_taint(const struct warp *warp, slot_t slot, uint32_t lanes)
{
    return taint_find(warp, warp->frame->offset, slot, lanes);
}

static bool is_in_library(const struct warp *warp, const struct op *op)
{
    return strictness_at(warp, warp->frame, op) == CODE_LIBRARY;
}

bool check_is_unassigned(struct thread thread, uint32_t frame, uint32_t reg)
{
    const struct warp_frame *holder = &thread.warp->frames.items[frame];
    if (!holder->code->registers || holder->code->registers[reg].slot == NO_SLOT)
        return false;

    slot_t slot = holder->code->registers[reg].slot;
    const struct taint *taint = taint_find(thread.warp, holder->offset, slot, lane_bit(thread.lane));
    return taint && taint->of[thread.lane].symptom == SYMPTOM_UNASSIGNED_VARIABLE;
}

// Reporting

static enum finding_kind finding_of(enum symptom symptom)
{
    switch (symptom) {
    case SYMPTOM_ABSENT_LANE:
        return FINDING_BARRIER;
    case SYMPTOM_NAN:
    case SYMPTOM_INFINITY:
        return FINDING_NAN;
    default:
        return FINDING_UNINITIALIZED;
    }
}

static void report(struct warp *warp, const struct op *op, unsigned lane, struct lane_taint taint, enum use use)
{
    if (!looks_for(warp, finding_of(taint.symptom)))
        return;

    struct suspicion suspicion = {
        .symptom = taint.symptom,
        .site = taint.first_use ? taint.first_use : site_at(warp, warp->frame, op),
        .other = {.site = taint.origin},
        .address = taint.address, // This is also `shuffle_lanes`, in both.
        .size = taint.size,
        .use = use,
        .load_instruction = taint.load_instruction,
    };
    suspect(warp, lane_bit(lane), suspicion);
}

static void use_lane(struct warp *warp, const struct op *op, slot_t slot, unsigned lane, struct lane_taint taint,
                     enum use use)
{
    // The taint of a NaN or an infinity says only that there was one. The register says what has become of it.
    enum symptom symptom = taint.symptom;
    if (symptom == SYMPTOM_NAN && !finite_is_lost(warp, slot, lane, &symptom))
        return;
    taint.symptom = (uint8_t)symptom;

    // The report is about the first use, and what is stored after one is the result of arithmetic.
    if (taint.first_use && use == USE_OUTPUT)
        use = USE_ARITHMETIC;
    report(warp, op, lane, taint, use);
}

// Reports the register's taints, and clears them so that each value is reported once.
static void use_lanes(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, enum use use)
{
    const struct taint *taint = find_taint(warp, slot, lanes);
    if (!taint)
        return;
    EACH_LANE(lane, taint->lanes & lanes)
        use_lane(warp, op, slot, lane, taint->of[lane], use);

    // After an alarm the op will be seen again, and meanwhile the taint tells which variable it is.
    if (!warp->runner->alarm.warp)
        taint_clear(warp, warp->frame->offset, slot, lanes);
}

static void use_outside_library(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, enum use use)
{
    if (find_taint(warp, slot, lanes) && !is_in_library(warp, op))
        use_lanes(warp, op, slot, lanes, use);
}

// Accesses

// The lanes in which a store uses a taint: those whose value was computed from it, and not only copied.
static uint32_t lanes_used_by_store(const struct taint *taint, const struct op *op, const struct access *access)
{
    uint32_t used = 0;

    EACH_LANE(lane, taint->lanes & access->lanes) {
        const struct lane_taint *own = &taint->of[lane];
        bool stores_unknown_bits = low_bits(own->bits, op->element_bytes * 8U);

        // The stack is only a larger register file, but it cannot hold where a NaN came from.
        bool can_be_followed = access_is_local(access) && own->symptom != SYMPTOM_NAN;
        if (own->first_use && stores_unknown_bits && !can_be_followed)
            used |= lane_bit(lane);
    }
    return used;
}

static void store_taints(struct warp *warp, const struct op *op, const struct access *access)
{
    uint32_t still_tainted = 0;
    for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++) {
        slot_t slot = op->args[arg];
        const struct taint *taint = find_taint(warp, slot, access->lanes);
        if (taint && (access->region || !is_in_library(warp, op)))
            use_lanes(warp, op, slot, lanes_used_by_store(taint, op, access), USE_OUTPUT);

        const struct taint *remaining = find_taint(warp, slot, access->lanes);
        if (remaining)
            still_tainted |= remaining->lanes & access->lanes;
    }

    EACH_LANE(lane, still_tainted) {
        uint8_t states[WIDEST_ACCESS];
        uint8_t *next = states;
        for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++) {
            taint_to_states(find_taint(warp, op->args[arg], lane_bit(lane)), lane, next, op->element_bytes);
            next += op->element_bytes;
        }
        shadow_set(warp, access, lane, states);
    }
}

// A plain load only copies unwritten bytes into registers. An atomic, or a call such as printf, uses them at once.
static void load_taints(struct warp *warp, const struct op *op, const struct access *access, uint32_t lanes)
{
    EACH_LANE(lane, lanes) {
        uint8_t states[WIDEST_ACCESS];
        shadow_get(warp, access, lane, states);
        if (count_written(states, access->size) == access->size)
            continue;

        uint64_t address = access->start + access_offset(access, lane);
        if (op_info_of(warp->frame, op)->role == ROLE_LOAD) {
            taints_begin_load(warp, op, lane, address, states, access->size);
            continue;
        }

        struct lane_taint taint = {
            .address = address,
            .origin = site_at(warp, warp->frame, op),
            .symptom = SYMPTOM_UNWRITTEN_MEMORY,
            .size = (uint8_t)access->size,
        };
        report(warp, op, lane, taint, op_effects(op)->calls ? USE_OUTPUT : USE_ATOMIC);
    }
}

// Textures, matrix fragments and asynchronous copies often take in padding, and an exchange needs no old value.
static bool read_is_followed(const struct op *op, const struct op_info *info)
{
    if (info->role == ROLE_ATOMIC)
        return !(info->flags & INFO_EXCHANGE);
    return info->role == ROLE_LOAD || op_effects(op)->calls;
}

void uses_access(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    if (access->mode & MEMORY_READ && read_is_followed(op, info)) {
        uint32_t doubtful = shadow_doubtful_lanes(warp, access);
        if (doubtful && looks_for(warp, FINDING_UNINITIALIZED))
            load_taints(warp, op, access, doubtful);
    }

    if (access->mode & MEMORY_WRITE)
        shadow_define(warp, access);
    if (info->role == ROLE_STORE && has_taints(warp))
        store_taints(warp, op, access);
}

// Other ops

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
        return finite_is_lost(warp, slot, lane, &symptom);

    bool copies = op_info_of(warp->frame, op)->role == ROLE_COPY;
    if (copies || taint->bits & NARROW_BITS || !(op->flags & OP_LANEWISE))
        return true;

    // Narrow values sit in wider registers, whose other bits mean nothing. Only the op knows whether it reads them.
    uint64_t unknown[LANEWISE_ARGS];
    find_unknown_bits(warp, op, lane, unknown);
    return unknown[0] != 0;
}

// Whether an op of the user's own -G code uses a taint, as against passing it on.
static bool is_use_as_written(enum op_role role, enum symptom symptom)
{
    if (symptom == SYMPTOM_NAN)
        return true;
    return role != ROLE_COPY && symptom != SYMPTOM_ABSENT_LANE;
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

        if (as_written && is_use_as_written(role, own->symptom))
            used |= lane_bit(lane);
        else
            pass_on(results, lane, own);
    }

    if (used)
        use_lanes(warp, op, slot, used, USE_ARITHMETIC);
}

// A copy keeps track of which bits are unknown. After arithmetic, they all are.
static void follow_pure_op(struct warp *warp, const struct op *op, uint32_t lanes, struct result_taints *results)
{
    for (unsigned arg = op->result_count; arg < op->arg_count; arg++)
        follow_source(warp, op, op->args[arg], lanes, results);

    EACH_LANE(lane, results->lanes) {
        if (op_info_of(warp->frame, op)->role == ROLE_COPY) {
            find_unknown_bits(warp, op, lane, results->bits[lane]);
            continue;
        }

        memset(results->bits[lane], UINT8_MAX, sizeof results->bits[lane]);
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
            use_lanes(warp, op, op->args[arg], lanes, USE_ATOMIC);

    if (adds_to_accumulators(warp, op))
        for (unsigned i = 0; i < op->result_count; i++)
            use_outside_library(warp, op, op->args[op->result_count + i], lanes, USE_ARITHMETIC);
}

static void check_floats(struct warp *warp, const struct op *op, uint32_t lanes, struct result_taints *results)
{
    EACH_LANE(lane, finite_step(warp, op, lanes)) {
        site_id site = site_at(warp, warp->frame, op);
        results->lanes |= lane_bit(lane);
        results->of[lane] = (struct lane_taint){.origin = site, .first_use = site, .symptom = SYMPTOM_NAN};
        results->bits[lane][0] = UINT64_MAX;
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

const struct op *uses_step(struct warp *warp, const struct op *op, uint32_t lanes)
{
    // These are read first, because a call or a return changes the warp's frame.
    uint32_t frame_offset = warp->frame->offset;
    unsigned dying_args = op_info_of(warp->frame, op)->dying_args;
    bool checks_floats = looks_for(warp, FINDING_NAN);
    taints_finish_load(warp, op, lanes);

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
    if (warp_was_alarmed(warp, op))
        return LEAVE;

    const struct op *next = op_untrapped(op)(warp, op, lanes);
    if ((has_taints(warp) || results.lanes) && !warp->runner->stopped) {
        taint_results(warp, op, frame_offset, active, &results);
        drop_dying_taints(warp, op, frame_offset, active, dying_args);
    }

    if (!has_taints(warp) && !warp->checks->taints.load && !checks_floats)
        warp_observe_each_op(warp, false);
    return next;
}
