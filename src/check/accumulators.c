// Marks the values of each op, and reports the instructions that touch a marked value too early.
#include "check/accumulators.h"

#include "check/state.h"
#include "engine/ops/warpgroup.h"
#include "engine/ops/warpgroup_product.h"

static struct warp_accumulators *state_of(const struct warp *warp)
{
    return &warp->checks->accumulators;
}

static bool is_in_flight(const struct warp *warp, struct value_mark mark)
{
    return (mark.kind == MARK_SUM || mark.kind == MARK_FACTOR) && mark.count > state_of(warp)->completed;
}

static bool runs_as_written(const struct warp *warp)
{
    return warp->frame->code->check_info->as_written;
}

// An optimiser may move arithmetic past the fence that the source has after it, and ptxas then adds another. So in
// optimised code, a fence is missed only if the last one belongs to products that have since been waited for.
static bool would_need_fence(const struct warp *warp)
{
    return runs_as_written(warp) || state_of(warp)->has_waited_since_fence;
}

// The mark for the results of an op that is not a copy.
static struct value_mark written_mark(const struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (!would_need_fence(warp) || op->kind == OP_LOAD_PARAMETER)
        return (struct value_mark){0};
    return (struct value_mark){lanes, state_of(warp)->fences, site_at(warp, warp->frame, op), .kind = MARK_WRITTEN};
}

// Reporting

// One missing wait or fence is one finding, so each report goes on as if it had been there. After an alarm, though, the
// op will be seen again.
static void report_early(struct warp *warp, const struct op *op, struct value_mark mark, enum access_kind access)
{
    struct warp_accumulators *state = state_of(warp);
    struct suspicion suspicion = {
        .symptom = SYMPTOM_REGISTER_IN_FLIGHT,
        .site = site_at(warp, warp->frame, op),
        .other = {.site = mark.site},
        .access = access,
        .hazard = {.is_factor = mark.kind == MARK_FACTOR, .is_committed = mark.count <= warp->products.committed[0]},
    };
    if (mark.count <= state->issued_at_wait) {
        suspicion.hazard.has_waited = true;
        suspicion.hazard.is_committed = mark.count <= state->committed_at_wait;
        suspicion.hazard.wait_site = state->wait_site;
        suspicion.hazard.wait_groups = state->wait_groups;
    }

    if (looks_for(warp, FINDING_RACE))
        suspect(warp, mark.lanes, suspicion);
    if (!warp->runner->alarm.warp)
        state->completed = (uint32_t)warp->products.issued;
}

static void pass_fence(struct warp_accumulators *state)
{
    state->fences++;
    state->has_waited_since_fence = false;
    state->lacks_fences = false;
    state->read_since_fence = (struct value_mark){0};
}

static void report_unfenced(struct warp *warp, const struct op *op, uint32_t lanes, struct suspicion suspicion)
{
    suspicion.site = site_at(warp, warp->frame, op);
    if (looks_for(warp, FINDING_RACE))
        suspect(warp, lanes, suspicion);
    if (!warp->runner->alarm.warp)
        pass_fence(state_of(warp));
}

static void check_read(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes)
{
    struct value_mark mark = register_mark(warp, slot, lanes);
    if (mark.kind != MARK_SUM)
        return;

    if (is_in_flight(warp, mark)) {
        report_early(warp, op, mark, ACCESS_READ);
    } else if (would_need_fence(warp)) {
        mark.site = site_at(warp, warp->frame, op);
        state_of(warp)->read_since_fence = mark;
    }
}

static bool is_lost(const struct warp *warp, struct value_mark old, struct value_mark next)
{
    if (!old.is_home || !is_in_flight(warp, old))
        return false;

    // nvcc takes A to be dead once its product is issued, and may give its place to a variable that is being fetched
    // for the next. So that place is held to be in use only once a wait has left the product in flight.
    if (old.kind == MARK_FACTOR && old.count > state_of(warp)->issued_at_wait)
        return false;

    // Putting back a copy of what was there changes nothing, and nor does a later product's sum.
    return next.kind != old.kind || next.count < old.count;
}

// Products

static void check_fence_for(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, bool is_factor)
{
    const struct warp_accumulators *state = state_of(warp);
    struct value_mark mark = register_mark(warp, slot, lanes);
    struct suspicion suspicion = {.symptom = SYMPTOM_UNFENCED_REGISTER, .hazard.is_factor = is_factor};

    if (mark.kind == MARK_WRITTEN && mark.count == state->fences && (is_factor || adds_to_accumulators(warp, op)))
        suspicion.other = (struct witness){.site = mark.site, .access = ACCESS_WRITE};
    else if (mark.kind == MARK_SUM && mark.count == state->read_since_fence.count && !is_factor)
        suspicion.other = (struct witness){.site = state->read_since_fence.site, .access = ACCESS_READ};
    else
        return;
    report_unfenced(warp, op, lanes, suspicion);
}

// Under -G the registers are reloaded for each product, and A's home is the variable that they came from.
static void mark_factor(struct warp *warp, slot_t slot, struct value_mark mark)
{
    uint32_t stack_word = register_mark(warp, slot, mark.lanes).stack_word;
    mark.kind = MARK_FACTOR;
    mark.is_home = true;

    if (!runs_as_written(warp))
        mark_register(warp, slot, mark, mark.lanes);
    else if (stack_word)
        mark_stack(warp, stack_word - 1, mark, mark.lanes);
}

// The factors are A's registers, if it has any.
static void check_fences(struct warp *warp, const struct op *op, uint32_t lanes, const slot_t *factors,
                         unsigned factor_count)
{
    struct warp_accumulators *state = state_of(warp);
    if (!state->fences) {
        report_unfenced(warp, op, lanes, (struct suspicion){.symptom = SYMPTOM_UNFENCED_PRODUCT});
        state->lacks_fences = true;
    }
    if (state->lacks_fences)
        return;

    for (unsigned i = 0; i < op->result_count && !warp->runner->alarm.warp; i++)
        check_fence_for(warp, op, op->args[op->result_count + i], lanes, false);
    for (unsigned i = 0; i < factor_count && !warp->runner->alarm.warp; i++)
        check_fence_for(warp, op, factors[i], lanes, true);
}

static void step_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const slot_t *factors = &op->args[op->warpgroup_product->a_arg];
    unsigned factor_count = op->warpgroup_product->a_in_registers ? A_REGISTERS : 0;

    check_fences(warp, op, lanes, factors, factor_count);
    for (unsigned i = 0; i < factor_count; i++)
        if (is_in_flight(warp, register_mark(warp, factors[i], lanes)))
            check_read(warp, op, factors[i], lanes);
    if (warp->runner->alarm.warp)
        return;

    struct value_mark mark = {lanes, (uint32_t)warp->products.issued + 1, site_at(warp, warp->frame, op),
                              .kind = MARK_SUM, .is_home = !runs_as_written(warp)};
    for (unsigned i = 0; i < factor_count; i++)
        mark_factor(warp, factors[i], mark);
    for (unsigned i = 0; i < op->result_count; i++)
        mark_register(warp, op->args[i], mark, lanes);
}

static void step_wait(struct warp *warp, const struct op *op)
{
    struct warp_accumulators *state = state_of(warp);
    state->completed = MAX(state->completed, (uint32_t)warpgroup_awaited_products(warp, op));
    state->has_waited_since_fence = true;

    state->wait_site = site_at(warp, warp->frame, op);
    state->wait_groups = op->pending_groups;
    state->issued_at_wait = (uint32_t)warp->products.issued;
    state->committed_at_wait = (uint32_t)warp->products.committed[0];
}

void accumulators_meet(struct warp *warp, const struct meeting *meeting)
{
    const struct ptx_opcode *opcode = opcode_of(meeting->frame, meeting->op);
    if (opcode->mnemonic != PTX_WGMMA || !looks_for(warp, FINDING_RACE))
        return;

    state_of(warp)->is_followed = true;
    warp_observe_each_op(warp, true);
    if (ptx_has_modifier(opcode, PTX_MOD_FENCE))
        pass_fence(state_of(warp));
}

// Other ops

static bool is_move(const struct op *op)
{
    return op->kind == OP_MOVE_32 || op->kind == OP_MOVE_64;
}

// A copy of several values has the mark of one that is in flight, if there is one.
static struct value_mark mark_of_copy(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct value_mark chosen = {0};
    for (unsigned arg = op->result_count; arg < op->arg_count; arg++) {
        struct value_mark mark = copy_register_mark(warp, op->args[arg], lanes);
        if (mark.lanes && !is_in_flight(warp, chosen))
            chosen = mark;
    }
    return chosen;
}

// ptxas is free to give the two sides of a move different registers, so a move to A's register need not change A.
static void check_overwrite(struct warp *warp, const struct op *op, slot_t slot, struct value_mark next, uint32_t lanes)
{
    struct value_mark old = register_mark(warp, slot, lanes);
    if (is_lost(warp, old, next) && !(old.kind == MARK_FACTOR && is_move(op)))
        report_early(warp, op, old, ACCESS_WRITE);
}

static void write_results(struct warp *warp, const struct op *op, struct value_mark mark, uint32_t lanes)
{
    for (unsigned i = 0; i < op->result_count; i++)
        check_overwrite(warp, op, op->args[i], mark, lanes);
    for (unsigned i = 0; i < op->result_count && !warp->runner->alarm.warp; i++)
        mark_register(warp, op->args[i], mark, lanes);
}

void accumulators_step(struct warp *warp, const struct op *op, uint32_t lanes)
{
    enum op_role role = op_info_of(warp->frame, op)->role;
    if (!lanes || role == ROLE_LOAD || role == ROLE_STORE) // These wait until their memory is known.
        return;

    if (op->kind == OP_ASYNC_PRODUCT && op->result_count) {
        step_product(warp, op, lanes);
    } else if (op->kind == OP_BARRIER && opcode_of(warp->frame, op)->mnemonic == PTX_WGMMA) {
        step_wait(warp, op);
    } else if (role == ROLE_COPY || is_move(op)) {
        write_results(warp, op, mark_of_copy(warp, op, lanes), lanes);
    } else if (op_effects(op)->calls || op->kind == OP_RETURN) {
        write_results(warp, op, (struct value_mark){0}, lanes);
    } else {
        for (unsigned arg = op->result_count; arg < op->arg_count; arg++)
            check_read(warp, op, op->args[arg], lanes);
        write_results(warp, op, written_mark(warp, op, lanes), lanes);
    }
}

// The stack

static void store_word(struct warp *warp, const struct op *op, size_t word, struct value_mark mark, uint32_t lanes)
{
    struct value_mark old = stack_mark(warp, word, lanes);
    if (is_lost(warp, old, mark))
        report_early(warp, op, old, ACCESS_WRITE);
    if (warp->runner->alarm.warp)
        return;

    bool stays_factor = old.is_home && mark.kind == MARK_FACTOR;
    mark.is_home = runs_as_written(warp) && (mark.kind == MARK_SUM || stays_factor);
    mark_stack(warp, word, mark, lanes);
}

// The lanes all have this offset.
static void access_stack(struct warp *warp, const struct op *op, uint32_t offset, uint32_t lanes)
{
    if (op_info_of(warp->frame, op)->role == ROLE_LOAD) {
        for (unsigned i = 0; i < op->result_count; i++) {
            uint32_t word = (offset + i * op->element_bytes) / MARKED_WORD_BYTES;
            struct value_mark mark = copy_stack_mark(warp, word, lanes);
            mark.lanes = lanes;
            mark.stack_word = word + 1;
            mark_register(warp, op->args[i], mark, lanes);
        }
        return;
    }

    for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++) {
        struct value_mark mark = copy_register_mark(warp, op->args[arg], lanes);
        for (uint32_t at = 0; at < op->element_bytes; at += MARKED_WORD_BYTES)
            store_word(warp, op, (offset + at) / MARKED_WORD_BYTES, mark, lanes);
        offset += op->element_bytes;
    }
}

void accumulators_access(struct warp *warp, const struct op *op, const struct access *access)
{
    enum op_role role = op_info_of(warp->frame, op)->role;
    if (role != ROLE_LOAD && role != ROLE_STORE)
        return;

    if (!access_is_local(access)) {
        for (unsigned arg = op->result_count; arg < op->arg_count; arg++)
            check_read(warp, op, op->args[arg], access->lanes);
        write_results(warp, op, written_mark(warp, op, access->lanes), access->lanes);
        return;
    }

    for (uint32_t left = access->lanes; left;) {
        uint32_t alike = access_take_alike_lanes(access, &left);
        access_stack(warp, op, access_offset(access, first_lane(alike)), alike);
    }
}

void accumulators_release(struct warp_accumulators *state)
{
    marks_release(&state->marks);
    *state = (struct warp_accumulators){0};
}
