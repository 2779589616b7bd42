// Reports the taints that are used, and follows the others through plain accesses.
#include "check/uses.h"

#include "check/state.h"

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
        .size = taint.size,
        .use = use,
        .load_instruction = taint.load_instruction,
    };
    if (finding_of(taint.symptom) == FINDING_NAN)
        suspicion.operation = taint.operation;
    else
        suspicion.address = taint.address; // This is also `shuffle_lanes`, in both.
    suspect(warp, lane_bit(lane), suspicion);
}

void use_value(struct warp *warp, const struct op *op, unsigned lane, struct lane_taint taint, uint64_t value,
               unsigned width, enum use use)
{
    // The taint of a NaN or an infinity says only that there was one. The value says what has become of it.
    enum symptom symptom = taint.symptom;
    if (symptom == SYMPTOM_NAN && !finite_is_lost(&taint, value, width, &symptom))
        return;
    taint.symptom = (uint8_t)symptom;

    // The report is about the first use, and what is stored after one is the result of arithmetic.
    if (taint.first_use && (use == USE_OUTPUT || taint.may_be_padding))
        use = USE_ARITHMETIC;
    report(warp, op, lane, taint, use);
}

void use_lanes(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, enum use use)
{
    const struct taint *taint = find_taint(warp, slot, lanes);
    if (!taint)
        return;
    EACH_LANE(lane, taint->lanes & lanes)
        use_value(warp, op, lane, taint->of[lane], lane_get(warp, slot, lane), register_bits(slot), use);

    // After an alarm the op will be seen again, and meanwhile the taint tells which variable it is.
    if (!warp->runner->alarm.warp)
        taint_clear(warp, warp->frame->offset, slot, lanes);
}

uint32_t lanes_beyond_padding(const struct warp *warp, slot_t slot, uint32_t lanes)
{
    const struct taint *taint = find_taint(warp, slot, lanes);
    if (!taint)
        return 0;

    uint32_t chosen = 0;
    EACH_LANE(lane, taint->lanes & lanes)
        if (!taint->of[lane].may_be_padding)
            chosen |= lane_bit(lane);
    return chosen;
}

void use_outside_library(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, enum use use)
{
    lanes = lanes_beyond_padding(warp, slot, lanes);
    if (lanes && !is_in_library(warp, op))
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

        // The stack is only a larger register file, but a NaN that reaches a variable of the user's has arrived.
        bool is_variable = access_is_local(access) && own->symptom != SYMPTOM_NAN;
        bool can_be_followed = is_variable || (own->may_be_padding && !access->region);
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
        struct stored_value value = {access, lane, .size = op->element_bytes};
        memset(states, BYTE_WRITTEN, access->size);
        for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++) {
            const struct taint *taint = find_taint(warp, op->args[arg], lane_bit(lane));
            if (taint)
                origins_store(warp, value, &taint->of[lane], states + value.at);
            value.at += value.size;
        }
        shadow_set(warp, access, lane, states);
    }
}

// A plain load only copies unknown bytes into registers.
static void load_taints(struct warp *warp, const struct op *op, struct stored_value value, const uint8_t *states)
{
    value.size = op->element_bytes;
    for (unsigned i = 0; i < op->result_count; i++) {
        struct lane_taint taint = origins_load(warp, op, value, states + value.at);
        if (taint.bits)
            taints_defer(warp, op, op->args[i], value.lane, taint);
        value.at += value.size;
    }
}

// An atomic, a reduction, or a call such as printf uses what it reads at once.
static void use_read(struct warp *warp, const struct op *op, struct stored_value value, const uint8_t *states)
{
    bool calls = op_effects(op)->calls;
    if (value.size > sizeof(uint64_t)) {
        value.at = (uint32_t)count_written(states, value.size);
        value.size = MIN(value.size - value.at, sizeof(uint32_t));
    }

    struct lane_taint taint = origins_load(warp, op, value, states + value.at);
    if (!taint_is_unwritten(&taint) || (taint.may_be_padding && !calls))
        return;

    bool was_multiplied = taint.may_be_padding && taint.first_use;
    if (was_multiplied)
        report(warp, op, value.lane, taint, USE_ARITHMETIC);
    else
        report(warp, op, value.lane, taint, calls ? USE_OUTPUT : USE_ATOMIC);
}

static bool is_bulk_reduction(const struct op *op, const struct access *access)
{
    bool is_asynchronous = op->kind == OP_ASYNC_COPY || op->kind == OP_ASYNC_STORE;
    return is_asynchronous && access->mode & MEMORY_WRITE && !(access->mode & MEMORY_OPAQUE);
}

static void read_taints(struct warp *warp, const struct op *op, const struct access *access)
{
    uint32_t doubtful = shadow_doubtful_lanes(warp, access);
    if (!doubtful || !(looks_for(warp, FINDING_UNINITIALIZED) || looks_for(warp, FINDING_NAN)))
        return;

    EACH_LANE(lane, doubtful) {
        uint8_t states[WIDEST_ACCESS];
        shadow_get(warp, access, lane, states);

        // The last chunk of a tensor's row may reach beyond the tensor, so only a chunk's start is judged.
        struct stored_value value = {access, lane, .size = access->size};
        if (is_bulk_reduction(op, access))
            value.size = MIN(value.size, sizeof(uint16_t));
        if (count_written(states, value.size) == value.size)
            continue;

        if (op_info_of(warp->frame, op)->role == ROLE_LOAD)
            load_taints(warp, op, value, states);
        else
            use_read(warp, op, value, states);
    }
}

// An exchange needs no old value.
static bool read_is_followed(const struct op *op, const struct access *access, const struct op_info *info)
{
    if (info->role == ROLE_ATOMIC)
        return !(info->flags & INFO_EXCHANGE);
    return info->role == ROLE_LOAD || op_effects(op)->calls || is_bulk_reduction(op, access);
}

void uses_access(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    if (access->mode & MEMORY_READ && read_is_followed(op, access, info))
        read_taints(warp, op, access);
    else if (access->mode & MEMORY_READ && !(access->mode & MEMORY_OPAQUE))
        flows_read(warp, op, access);

    if (access->mode & MEMORY_WRITE)
        shadow_define(warp, access);
    if (info->role == ROLE_STORE && has_taints(warp))
        store_taints(warp, op, access);

    // steps.c has seen to an atomic's other taints, which count in any memory.
    if (info->role == ROLE_ATOMIC && access->region && has_taints(warp))
        for (int arg = address_arg(op, info) + 1; arg < op->arg_count; arg++)
            use_lanes(warp, op, op->args[arg], access->lanes, USE_ATOMIC);
}
