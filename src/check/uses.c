// Decides when an unknown value has been used.
//
// Copying one is never a use. In the user's own -G code any arithmetic is. Optimised code computes ahead of need, so
// there it takes a branch, an address or a store that depends on the result. A library is judged only by what it
// leaves in global memory. A shuffle that reads an absent lane is harmless unless its result matters, in any code.
#include "check/watch.h"

enum { LANEWISE_ARGS = 4 };

bool check_is_unassigned(struct thread thread, uint32_t frame_id, uint32_t reg)
{
    const struct warp_frame *frame = &thread.warp->frames.items[frame_id];
    slot_t slot = frame->code->registers ? frame->code->registers[reg].slot : NO_SLOT;
    const struct taint *taint =
        slot == NO_SLOT ? NULL : taint_find(thread.warp, frame->offset, slot, 1U << thread.lane);
    return taint && taint->of[thread.lane].symptom == SYMPTOM_UNASSIGNED_VARIABLE;
}

static void report(struct warp *warp, const struct op *op, unsigned lane, struct lane_taint taint, enum use use)
{
    if (!looks_for(warp, taint.symptom == SYMPTOM_ABSENT_LANE ? FINDING_BARRIER
                         : taint.symptom >= SYMPTOM_NAN       ? FINDING_NAN
                                                              : FINDING_UNINITIALIZED))
        return;
    suspect(warp, 1U << lane,
            (struct suspicion){.symptom = taint.symptom,
                               .site = taint.first_use ? taint.first_use : site_at(warp, warp->frame, op),
                               .other = {taint.origin},
                               .address = taint.address,
                               .size = taint.size,
                               .use = use});
}

// Each value is reported once.
static void use_lanes(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, enum use use)
{
    const struct taint *taint = taint_find(warp, warp->frame->offset, slot, lanes);
    EACH_LANE(lane, taint ? taint->lanes & lanes : 0) {
        struct lane_taint own = taint->of[lane];
        enum symptom now = own.symptom;
        if (own.symptom == SYMPTOM_NAN && !finite_is_lost(warp, slot, lane, &now))
            continue;
        own.symptom = (uint8_t)now;

        report(warp, op, lane, own, own.first_use && use == USE_OUTPUT ? USE_ARITHMETIC : use);
    }
    if (!warp->runner->alarm.warp) // The op will be seen again, and meanwhile the taint tells which variable it is.
        taint_clear(warp, warp->frame->offset, slot, lanes);
}

static void use_outside_library(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, enum use use)
{
    if (taint_find(warp, warp->frame->offset, slot, lanes) && rigour_at(warp, warp->frame, op) != RIGOUR_LIBRARY)
        use_lanes(warp, op, slot, lanes, use);
}

// The stack is only a larger register file, but it cannot hold where a NaN came from.
static uint32_t computed_lanes(const struct taint *taint, const struct access *access, unsigned bits)
{
    uint32_t computed = 0;
    EACH_LANE(lane, taint->lanes & access->lanes)
        computed |= (uint32_t)(taint->of[lane].first_use && low_bits(taint->of[lane].bits, bits) &&
                               (!is_local(access) || taint->of[lane].symptom == SYMPTOM_NAN))
                    << lane;
    return computed;
}

static void store_taints(struct warp *warp, const struct op *op, const struct access *access)
{
    uint32_t offset = warp->frame->offset, tainted = 0;
    for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++) {
        const struct taint *taint = taint_find(warp, offset, op->args[arg], access->lanes);
        if (taint && (access->region || rigour_at(warp, warp->frame, op) != RIGOUR_LIBRARY))
            use_lanes(warp, op, op->args[arg], computed_lanes(taint, access, op->variant * 8U), USE_OUTPUT);
        taint = taint_find(warp, offset, op->args[arg], access->lanes);
        tainted |= taint ? taint->lanes & access->lanes : 0;
    }
    EACH_LANE(lane, tainted) {
        uint8_t states[LARGEST_ACCESS], *next = states;
        for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++, next += op->variant)
            taint_to_states(taint_find(warp, offset, op->args[arg], 1U << lane), lane, next, op->variant);
        shadow_set(warp, access, lane, states);
    }
}

static void load_taints(struct warp *warp, const struct op *op, const struct access *access, uint32_t lanes)
{
    struct warp_checks *watch = warp->checks;
    bool for_later = note_of(warp->frame, op)->role == ROLE_LOAD;
    site_id site = site_at(warp, warp->frame, op);
    EACH_LANE(lane, lanes) {
        uint64_t address = access->start + access_offset(access, lane);
        uint8_t states[LARGEST_ACCESS], all = BYTE_WRITTEN;
        shadow_get(warp, access, lane, states);
        for (uint32_t i = 0; i < access->size; i++)
            all &= states[i];
        if (all == BYTE_WRITTEN)
            continue;
        if (!for_later) {
            report(warp, op, lane, (struct lane_taint){1, address, site, 0, SYMPTOM_UNWRITTEN_MEMORY, access->size},
                   op->flags & OP_CALL ? USE_OUTPUT : USE_ATOMIC);
            continue;
        }
        if (!watch->load) {
            watch->load = NEW(struct tainted_load);
            *watch->load = (struct tainted_load){op, warp->frame->offset, 0, site};
            warp_observe_each_op(warp, true);
        }
        watch->load->lanes |= 1U << lane;
        watch->load->addresses[lane] = address;
        memcpy(watch->load->states[lane], states, access->size);
    }
}

// Textures, matrix fragments and asynchronous copies often take in padding, and are not followed.
void uses_access(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct op_note *note = note_of(warp->frame, op);
    bool followed = note->role == ROLE_LOAD || op->flags & OP_CALL ||
                    (note->role == ROLE_ATOMIC && !(note->flags & NOTE_EXCHANGES));
    uint32_t doubtful = access->mode & MEMORY_READ && followed ? shadow_doubtful_lanes(warp, access) : 0;
    if (doubtful && looks_for(warp, FINDING_UNINITIALIZED))
        load_taints(warp, op, access, doubtful);
    if (access->mode & MEMORY_WRITE)
        shadow_define(warp, access);
    if (note->role == ROLE_STORE && warp->checks->taints.count)
        store_taints(warp, op, access);
}

// What an op's results will be tainted with.
struct outcome {
    uint32_t lanes;
    struct lane_taint of[WARP_SIZE];
    uint64_t bits[WARP_SIZE][LANEWISE_ARGS];
};

// The op runs twice, with the unknown bits clear and then set. The bits that differ are the unknown ones.
static void copy_bits(const struct warp *warp, const struct op *op, unsigned lane, uint64_t *unknown)
{
    uint64_t clear[LANEWISE_ARGS] = {0}, set[LANEWISE_ARGS] = {0};
    for (unsigned i = 0; i + op->result_count < op->arg_count; i++) {
        slot_t slot = op->args[op->result_count + i];
        const struct taint *taint = taint_find(warp, warp->frame->offset, slot, 1U << lane);
        uint64_t bits = taint ? taint->of[lane].bits : 0;
        clear[i] = lane_get(warp, slot, lane) & ~bits;
        set[i] = clear[i] | bits;
    }
    struct lane low = {clear[0], clear[1], clear[2], clear[3]}, high = {set[0], set[1], set[2], set[3]};
    unknown[0] = op->scalar(op, &low) ^ op->scalar(op, &high);
    for (unsigned i = 1; i < LANEWISE_ARGS; i++)
        unknown[i] = low.more[i - 1] ^ high.more[i - 1];
}

// Narrow values sit in wider registers, whose other bits mean nothing.
static bool depends_on_taint(const struct warp *warp, const struct op *op, unsigned lane, uint64_t bits)
{
    uint64_t unknown[LANEWISE_ARGS] = {1};
    if (!(bits & 0xffff) && op->flags & OP_LANEWISE)
        copy_bits(warp, op, lane, unknown);
    return unknown[0];
}

static void foresee(struct warp *warp, const struct op *op, uint32_t lanes, struct outcome *outcome)
{
    bool copies = note_of(warp->frame, op)->role == ROLE_COPY;
    for (unsigned arg = op->result_count; arg < op->arg_count; arg++) {
        const struct taint *taint = taint_find(warp, warp->frame->offset, op->args[arg], lanes);
        bool at_once = taint && rigour_at(warp, warp->frame, op) == RIGOUR_AS_WRITTEN;
        uint32_t used = 0;
        EACH_LANE(lane, taint ? taint->lanes & lanes : 0) {
            enum symptom symptom = taint->of[lane].symptom;
            if (symptom == SYMPTOM_NAN ? !finite_is_lost(warp, op->args[arg], lane, &symptom)
                                       : !copies && !depends_on_taint(warp, op, lane, taint->of[lane].bits))
                continue;
            if (at_once && (symptom >= SYMPTOM_NAN || (!copies && symptom != SYMPTOM_ABSENT_LANE))) {
                used |= 1U << lane;
            } else if (!(outcome->lanes >> lane & 1) || !outcome->of[lane].first_use) {
                outcome->lanes |= 1U << lane;
                outcome->of[lane] = taint->of[lane];
            }
        }
        if (used)
            use_lanes(warp, op, op->args[arg], used, USE_ARITHMETIC);
    }
    EACH_LANE(lane, outcome->lanes) {
        memset(outcome->bits[lane], 0xff, sizeof outcome->bits[lane]);
        if (copies)
            copy_bits(warp, op, lane, outcome->bits[lane]);
        else if (!outcome->of[lane].first_use)
            outcome->of[lane].first_use = site_at(warp, warp->frame, op);
    }
}

static void check_sources(struct warp *warp, const struct op *op, uint32_t lanes, struct outcome *outcome)
{
    const struct op_note *note = note_of(warp->frame, op);
    int address = address_arg(op, note);
    if (address >= 0)
        use_outside_library(warp, op, op->args[address], lanes, USE_ADDRESS);
    if (op->flags & OP_PURE)
        foresee(warp, op, lanes, outcome);
    for (int arg = address + 1; note->role == ROLE_ATOMIC && arg < op->arg_count; arg++)
        use_lanes(warp, op, op->args[arg], lanes, USE_ATOMIC);
}

static void taint_results(struct warp *warp, const struct op *op, uint32_t frame_offset, uint32_t lanes, uint8_t dying,
                          const struct outcome *outcome)
{
    bool delivered = op->flags & OP_COLLECTIVE && !(op->flags & OP_CALL);
    for (unsigned i = 0; i < op->result_count && !delivered; i++) {
        taint_clear(warp, frame_offset, op->args[i], lanes & ~outcome->lanes);
        EACH_LANE(lane, outcome->lanes) {
            struct lane_taint taint = outcome->of[lane];
            taint.bits = outcome->bits[lane][MIN(i, LANEWISE_ARGS - 1U)];
            taint_set(warp, frame_offset, op->args[i], lane, taint);
        }
    }
    EACH_LANE(arg, dying)
        taint_clear(warp, frame_offset, op->args[arg], lanes);
}

const struct op *uses_step(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct warp_checks *watch = warp->checks;
    uint32_t frame_offset = warp->frame->offset, active = lanes;
    uint8_t dying = note_of(warp->frame, op)->dying;
    bool watches_floats = looks_for(warp, FINDING_NAN);
    struct outcome outcome;
    outcome.lanes = 0;
    taints_finish_load(warp, op, lanes);
    if (op->flags & OP_GUARDED) {
        use_outside_library(warp, op, op->guard, lanes, USE_BRANCH);
        active &= *predicate(warp, op->guard) ^ op->guard_flip;
    }
    if (watch->taints.count)
        check_sources(warp, op, active, &outcome);
    EACH_LANE(lane, watches_floats ? finite_step(warp, op, active) : 0) {
        site_id site = site_at(warp, warp->frame, op);
        outcome.lanes |= 1U << lane;
        outcome.of[lane] = (struct lane_taint){0, 0, site, site, SYMPTOM_NAN};
        outcome.bits[lane][0] = UINT64_MAX;
    }
    if (warp_was_alarmed(warp, op))
        return LEAVE;
    const struct op *next = op_untrapped(op)(warp, op, lanes);
    if ((watch->taints.count || outcome.lanes) && !warp->runner->stopped)
        taint_results(warp, op, frame_offset, active, dying, &outcome);
    if (!watch->taints.count && !watch->load && !watches_floats)
        warp_observe_each_op(warp, false);
    return next;
}
