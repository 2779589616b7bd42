// Branches, calls and exits.
#include "engine/decoder.h"
#include "engine/observer.h"
#include "engine/simd/rows.h"

const struct op *run_jump(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return op->target;
}

// Lanes that go round and round give the rest of the warp, and then other warps, a turn.
static bool loses_patience(struct warp *warp)
{
    if (LIKELY(++warp->impatience < PATIENCE))
        return false;
    warp->impatience = 0;
    return true;
}

static const struct op *give_way(struct warp *warp, struct group *group, const struct op *next)
{
    if (warp->runner->launch->lockstep)
        warp->yielded = true;
    else
        group->state = GROUP_YIELDED;
    return warp_leave(warp, next);
}

const struct op *run_jump_back(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return loses_patience(warp) ? give_way(warp, warp->running, op->target) : op->target;
}

const struct op *run_branch(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t taken = lanes & (*predicate(warp, op->guard) ^ op->guard_flip);
    if (taken == lanes)
        return op->target;
    if (!taken)
        return op + 1;
    warp_split(warp, warp->running, taken, op->target);
    return warp_leave(warp, op + 1);
}

static void run_side(struct warp *warp, const struct op *op, const struct op *end, uint32_t lanes)
{
    for (; op < end; op++)
        op->body(warp, op, lanes);
}

// Both sides only compute, so they run here without the warp being split. They cost the same steps as they would have.
const struct op *run_short_branch(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct op *other = op->target, *join = op + op->immediate;
    if (UNLIKELY(warp->fuel <= op->immediate || warp->limit < join || warp->followed_closely || op->variant))
        return run_branch(warp, op, lanes);
    uint32_t taken = lanes & (*predicate(warp, op->guard) ^ op->guard_flip);
    if (taken != lanes) {
        run_side(warp, op + 1, other < join ? other - 1 : join, lanes & ~taken);
        warp->fuel -= other - op - 1;
    }
    if (taken) {
        run_side(warp, other, join, taken);
        warp->fuel -= join - other;
    }
    return join;
}

const struct op *run_branch_back(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t taken = lanes & (*predicate(warp, op->guard) ^ op->guard_flip);
    if (!taken)
        return op + 1;
    if (taken == lanes)
        return run_jump_back(warp, op, lanes);
    struct group *looping = warp_split(warp, warp->running, taken, op->target);
    return loses_patience(warp) ? give_way(warp, looping, op + 1) : warp_leave(warp, op + 1);
}

// Keeps in the running group the lanes that agree with the first about a source. The rest try the op again later.
static uint32_t keep_agreeing(struct warp *warp, const struct op *op, uint32_t lanes, slot_t source)
{
    uint64_t value = lane_get(warp, source, first_lane(lanes));
    uint32_t others = 0;
    EACH_LANE(lane, lanes)
        others |= (uint32_t)(lane_get(warp, source, lane) != value) << lane;
    if (others)
        warp_split(warp, warp->running, others, op);
    return lanes & ~others;
}

const struct op *run_jump_table(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct jump_table *table = op->data;
    uint64_t index = lane_get(warp, op->arg[0], first_lane(lanes));
    if (index >= table->count)
        return warp_fail(warp, op, first_lane(lanes), FAULT_ILLEGAL, "a jump to entry %lu of a table of %u", index,
                         table->count);
    keep_agreeing(warp, op, lanes, op->arg[0]);
    if (table->ops[index] <= op && loses_patience(warp))
        return give_way(warp, warp->running, table->ops[index]);
    return warp_leave(warp, table->ops[index]);
}

static struct located_place place_of_op(const struct warp_frame *frame, const struct op *op, struct place place)
{
    return (struct located_place){frame, place, place.in_memory ? 0 : op->args[place.at]};
}

static uint32_t *word_of(const struct warp *warp, struct located_place at, unsigned lane, uint32_t offset)
{
    if (at.place.in_memory)
        return (uint32_t *)local_byte(warp, lane, at.frame->local_base + at.place.at + offset);
    return (uint32_t *)frame_row(warp, at.frame, at.slot) + (size_t)lane * slot_width(at.slot) + offset / 4;
}

static void transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes)
{
    const struct row_accesses *rows = rows_accesses();
    if ((warp->followed_closely || to.place.in_memory || from.place.in_memory) && observer_of(warp))
        observer_of(warp)->transfer(warp, to, from, lanes);
    if (!to.place.in_memory && !from.place.in_memory && slot_width(to.slot) == slot_width(from.slot)) {
        rows->copy(frame_row(warp, to.frame, to.slot), frame_row(warp, from.frame, from.slot), slot_width(to.slot),
                   lanes);
        return;
    }
    for (uint32_t offset = 0; offset < MIN(to.place.size, from.place.size); offset += 4) {
        if (to.place.in_memory && from.place.in_memory) {
            rows->copy(word_of(warp, to, 0, offset), word_of(warp, from, 0, offset), WIDTH_32, lanes);
        } else {
            EACH_LANE(lane, lanes)
                *word_of(warp, to, lane, offset) = *word_of(warp, from, lane, offset);
        }
    }
}

void call_read_argument(const struct warp *warp, const struct op *op, unsigned index, unsigned lane, void *bytes,
                        size_t size)
{
    const struct call_site *site = op->data;
    struct located_place at = place_of_op(warp->frame, op, site->arguments[index]);
    memset(bytes, 0, size);
    for (uint32_t offset = 0; offset < MIN(size, at.place.size); offset += 4)
        memcpy((uint8_t *)bytes + offset, word_of(warp, at, lane, offset), MIN(size - offset, 4));
}

void call_write_result(struct warp *warp, const struct op *op, unsigned lane, uint64_t value)
{
    const struct call_site *site = op->data;
    for (uint32_t offset = 0; site->result_count && offset < MIN(site->results->size, sizeof value); offset += 4)
        *word_of(warp, place_of_op(warp->frame, op, *site->results), lane, offset) = (uint32_t)(value >> offset * 8);
}

// Diverged lanes return in any order, so a free frame may lie below ones in use.
static struct warp_frame *claim_frame(struct warp *warp, uint32_t bytes)
{
    if (warp->group_count > 1)
        VEC_EACH(frame, warp->frames)
            if (!frame->lanes && frame->capacity >= bytes)
                return frame;
    uint64_t offset = (uint64_t)VEC_LAST(warp->frames).offset + VEC_LAST(warp->frames).capacity;
    if (warp->frames.count == UINT16_MAX || offset + bytes > INT32_MAX)
        return NULL;
    if (warp->frames.count == warp->frames.capacity)
        VEC_RESERVE(warp->frames, warp->frames.count + 1);
    struct warp_frame *frame = &warp->frames.items[warp->frames.count++];
    frame->offset = (uint32_t)offset;
    frame->capacity = bytes;
    return frame;
}

static uint32_t recursion_bytes_with(const struct warp *warp, const struct code *callee)
{
    enum { LONGEST_CYCLE = 4, RETURN_ADDRESS_BYTES = 8 };
    const struct warp_frame *frame = warp->frame;
    for (int i = 0; i < LONGEST_CYCLE && frame->depth; i++, frame = &warp->frames.items[frame->parent])
        if (frame->code == callee)
            return warp->frame->recursion_bytes + RETURN_ADDRESS_BYTES + callee->local_bytes;
    return warp->frame->recursion_bytes;
}

static const struct op *enter(struct warp *warp, const struct op *op, uint32_t lanes, const struct code *code)
{
    const struct call_site *site = op->data;
    uint16_t caller_id = warp->running->frame, depth = warp->frame->depth;
    uint32_t local_base = (warp->frame->local_top + code->local_alignment - 1) & -code->local_alignment;
    // Only machine code knows a frame's size, so this waits until a GPU would certainly have run out.
    uint32_t recursion_bytes = recursion_bytes_with(warp, code);
    if (UNLIKELY(recursion_bytes)) {
        uint64_t limit = warp->runner->launch->gpu->stack_limit;
        if (limit && recursion_bytes > 2 * limit + warp->frames.items->local_top)
            return warp_fail(warp, op, first_lane(lanes), FAULT_STACK_OVERFLOW,
                             "this recursion needs more than the %lu bytes that cudaLimitStackSize allows", limit);
    }
    bool fits = depth < DEEPEST_CALLS && (uint64_t)local_base + code->local_bytes <= LARGEST_STACK;
    struct warp_frame *frame = fits ? claim_frame(warp, code->register_bytes) : NULL;
    if (!frame)
        return warp_fault(warp, op, first_lane(lanes), (struct fault){.kind = FAULT_STACK_OVERFLOW});
    *frame = (struct warp_frame){code,
                                 op,
                                 lanes,
                                 frame->offset,
                                 frame->capacity,
                                 local_base,
                                 local_base + code->local_bytes,
                                 caller_id,
                                 depth + 1,
                                 recursion_bytes};
    if (frame->offset + frame->capacity > warp->register_capacity || frame->local_top > warp->local_used)
        warp_reserve(warp, frame);
    bool is_plain = site->register_widths && site->register_widths == code->register_widths && !warp->followed_closely;
    warp_enter_frame(warp, &warp->frames.items[caller_id]); // It may have moved.
    if (is_plain)
        rows_accesses()->pass_arguments(warp, op, code->parameters, warp->registers + frame->offset);
    warp_enter_frame(warp, frame);
    for (uint32_t i = 0; i < code->zeroed_count; i++)
        memset(row(warp, code->zeroed[i]), 0, width_bytes(slot_width(code->zeroed[i])));
    if (observer_of(warp))
        observer_of(warp)->enter(warp, lanes);
    for (uint32_t i = 0; !is_plain && code->parameters && i < site->argument_count; i++) {
        // The frame's registers are these lanes' alone, but its local memory is not.
        struct place parameter = code->parameters[i];
        transfer(warp, (struct located_place){frame, parameter, parameter.at},
                 place_of_op(&warp->frames.items[caller_id], op, site->arguments[i]),
                 parameter.in_memory || site->arguments[i].in_memory ? lanes : EVERY_LANE);
    }
    warp->running->frame = (uint16_t)(frame - warp->frames.items);
    warp->limit = LEAVE;
    return code->ops;
}

static const struct op *call_direct(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return enter(warp, op, lanes, function_code(((const struct call_site *)op->data)->callee));
}

static bool fits_site(const struct ptx_function *callee, const struct call_site *site)
{
    size_t count = callee->parameter_count;
    bool variadic = count && callee->parameters[count - 1]->variadic;
    bool arguments_fit = count == site->argument_count
                             ? !variadic || site->arguments[count - 1].size <= PTX_MOST_VARIADIC_BYTES
                             : variadic && count - 1 == site->argument_count;
    return !callee->is_kernel && arguments_fit && callee->result_count >= site->result_count;
}

static const struct op *call_indirect(struct warp *warp, const struct op *op, uint32_t lanes)
{
    slot_t target = op->args[op->arg_count - 1];
    uint64_t address = lane_get(warp, target, first_lane(lanes));
    struct function *callee = image_callee_at(warp->frame->code->function->image, address);
    if (!callee || !fits_site(callee->source, op->data))
        return warp_fault(warp, op, first_lane(lanes), (struct fault){.kind = FAULT_BAD_CALL, .address = address});
    const struct op *next = enter(warp, op, keep_agreeing(warp, op, lanes, target), function_code(callee));
    return next == LEAVE ? LEAVE : warp_leave(warp, next);
}

static void release_frames(struct warp *warp)
{
    while (warp->frames.count > 1 && !VEC_LAST(warp->frames).lanes)
        warp->frames.count--;
}

static const struct op *run_exit(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (observer_of(warp)) {
        observer_of(warp)->exit(warp, op, lanes);
        if (warp_was_alarmed(warp, op))
            return LEAVE;
    }
    for (struct warp_frame *frame = warp->frame; frame->depth; frame = &warp->frames.items[frame->parent])
        frame->lanes &= ~lanes;
    release_frames(warp);
    *warp->running = warp->groups[--warp->group_count];
    warp->running = NULL;
    warp->alive &= ~lanes;
    if (warp->alive)
        collectives_note_exit(warp);
    barriers_note_exit(warp, lanes);
    return LEAVE;
}

// The op's `data` says where the results are.
static const struct op *run_return(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct warp_frame *frame = warp->frame, *caller = &warp->frames.items[frame->parent];
    const struct op *call = frame->call;
    const struct call_site *site = call->data;
    const struct place *results = op->data;
    bool is_plain = site->result_count == 1 && !site->results->in_memory && !results->in_memory &&
                    !warp->followed_closely && slot_width(call->arg[0]) == slot_width(op->arg[0]);
    if (is_plain)
        rows_accesses()->copy(frame_row(warp, caller, call->arg[0]), row(warp, op->arg[0]), slot_width(op->arg[0]),
                              lanes);
    for (uint32_t i = 0; !is_plain && i < site->result_count; i++)
        transfer(warp, place_of_op(caller, call, site->results[i]), place_of_op(frame, op, results[i]), lanes);
    frame->lanes &= ~lanes;
    if (warp->followed_closely && !frame->lanes)
        observer_of(warp)->leave(warp, frame);
    release_frames(warp);
    warp->running->frame = frame->parent;
    if (warp->group_count > 1)
        return warp_leave(warp, call + 1);
    warp_enter_frame(warp, caller);
    return call + 1;
}

static void decode_end(struct decoder *decoder, int returns)
{
    const struct lowering *lowering = decoder->lowering;
    const struct ptx_function *source = lowering->function->source;
    take(decoder, "uni");
    if (!returns || source->is_kernel) {
        emit(decoder, OP_EXIT, run_exit);
        return;
    }
    struct place *results =
        arena_copy(lowering->arena, lowering->code->results, source->result_count * sizeof *results);
    for (size_t i = 0; i < source->result_count; i++) {
        if (!results[i].in_memory) {
            add_source_value(decoder, results[i].at);
            results[i].at = decoder->op.arg_count - 1U;
        }
    }
    decoder->op.data = results;
    emit(decoder, OP_RETURN, run_return);
}

static struct place add_place(struct decoder *decoder, const struct ptx_operand *operand, bool is_result)
{
    struct lowering *lowering = decoder->lowering;
    value_id value = operand->index;
    uint32_t size;
    if (operand->kind == PTX_OPERAND_VARIABLE && operand->variable->space == PTX_PARAM) {
        size = (uint32_t)operand->variable->size;
        if (!lowering_parameter_value(lowering, operand->variable, &value))
            return (struct place){true, lowering_local_offset(lowering, operand->variable), size};
    } else {
        if (operand->kind != PTX_OPERAND_REGISTER && !is_result)
            value = source_value(decoder, operand, operand->kind == PTX_OPERAND_SINGLE ? PTX_B32 : PTX_B64);
        else if (operand->kind != PTX_OPERAND_REGISTER)
            value = lowering_new_value(lowering, WIDTH_64);
        size = lowering->values.items[value].width * 4;
    }
    (is_result ? add_result_value : add_source_value)(decoder, value);
    return (struct place){false, decoder->op.arg_count - 1U, size};
}

static struct place *add_places(struct decoder *decoder, unsigned *next, bool are_results, uint32_t *count)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    if (*next >= instruction->operand_count || instruction->operands[*next].kind != PTX_OPERAND_LIST)
        return NULL;
    const struct ptx_operand *list = operand_at(decoder, (*next)++);
    struct place *places = ARENA_ARRAY(decoder->lowering->arena, struct place, list->part_count);
    for (*count = 0; *count < list->part_count; ++*count)
        places[*count] = add_place(decoder, &list->parts[*count], are_results);
    return places;
}

static void decode_call(struct decoder *decoder, int unused)
{
    struct call_site *site = ARENA_NEW(decoder->lowering->arena, struct call_site);
    unsigned next = 0;
    take(decoder, "uni");
    site->results = add_places(decoder, &next, true, &site->result_count);
    const struct ptx_operand *target = operand_at(decoder, next++);
    site->arguments = add_places(decoder, &next, false, &site->argument_count);
    decoder->op.data = site;
    site->register_widths = 1;
    for (uint32_t i = 0; i < site->argument_count; i++)
        site->register_widths = with_width(
            site->register_widths, site->arguments[i].in_memory
                                       ? WIDTH_PREDICATE
                                       : decoder->lowering->values.items[decoder->args[site->arguments[i].at]].width);
    decoder->lowering->after_call = true;
    if (target->kind != PTX_OPERAND_FUNCTION) {
        operand_at(decoder, next); // The prototype.
        add_source(decoder, target, PTX_U64);
        emit(decoder, OP_INDIRECT_CALL, call_indirect);
        return;
    }
    const char *name = target->function->name;
    if (emit_builtin(decoder, name, site))
        return;
    site->callee = image_resolve_function(decoder->lowering->function->image, target->function);
    if (!site->callee)
        refuse(decoder, "the function %s is in no loaded code and is not modelled", name);
    else if (!fits_site(site->callee->source, site))
        refuse(decoder, "its arguments do not match %s", name);
    emit(decoder, OP_DIRECT_CALL, call_direct);
}

static void decode_branch(struct decoder *decoder, int unused)
{
    take(decoder, "uni");
    const struct ptx_operand *target = operand_at(decoder, 0);
    if (target->kind != PTX_OPERAND_LABEL)
        refuse(decoder, "its target is not a label");
    decoder->op.immediate = target->index;
    if (decoder->instruction->guard)
        emit(decoder, OP_CONDITIONAL_JUMP, run_branch);
    else
        emit(decoder, OP_JUMP, run_jump);
}

static void decode_jump_table(struct decoder *decoder, int unused)
{
    struct arena *arena = decoder->lowering->arena;
    take(decoder, "idx");
    take(decoder, "uni");
    add_source(decoder, operand_at(decoder, 0), PTX_U32);
    const struct ptx_operand *targets = operand_at(decoder, 1);
    struct jump_table *table = ARENA_NEW(arena, struct jump_table);
    table->count = targets->kind == PTX_OPERAND_TARGETS ? targets->part_count : 0;
    table->instructions = ARENA_ARRAY(arena, uint32_t, table->count);
    table->ops = ARENA_ARRAY(arena, const struct op *, table->count);
    for (uint32_t i = 0; i < table->count; i++) {
        if (targets->parts[i].kind != PTX_OPERAND_LABEL)
            refuse(decoder, "a target is not a label");
        table->instructions[i] = targets->parts[i].index;
    }
    decoder->op.data = table;
    emit(decoder, OP_JUMP_TABLE, run_jump_table);
}

static const struct op *run_fault(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct launch *launch = warp->runner->launch;
    if (op->variant == FAULT_BREAKPOINT && !warp->runner->speculation &&
        launch->passed_breakpoint == launch->time + warp_uncounted_steps(warp))
        return op + 1;
    return warp_fault(warp, op, first_lane(lanes), (struct fault){.kind = op->variant});
}

static void decode_fault(struct decoder *decoder, int kind)
{
    decoder->op.variant = (uint8_t)kind;
    emit(decoder, OP_FAULT, run_fault);
}

static const struct op *run_sleep(struct warp *warp, const struct op *op, uint32_t lanes)
{
    enum { LONGEST_SLEEP = 1000000 };
    warp->block->cluster->idle_cycles += MIN(lane_get(warp, op->arg[0], first_lane(lanes)), LONGEST_SLEEP);
    warp_note_poll(warp, warp->polled_addresses[0]);
    return op + 1;
}

static void decode_sleep(struct decoder *decoder, int unused)
{
    add_source(decoder, operand_at(decoder, 0), take_type(decoder));
    emit(decoder, OP_SLEEP, run_sleep);
}

static const struct mnemonic mnemonics[] = {
    {"bra", decode_branch},
    {"brx", decode_jump_table},
    {"call", decode_call},
    {"ret", decode_end, true},
    {"exit", decode_end, false},
    {"trap", decode_fault, FAULT_TRAP},
    {"brkpt", decode_fault, FAULT_BREAKPOINT},
    {"nanosleep", decode_sleep},
};

FAMILY(control_family, "Control flow", mnemonics);
