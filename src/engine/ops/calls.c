// call, ret and exit.
#include "engine/ops/calls.h"

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/variables.h"
#include "engine/observer.h"
#include "engine/ops/barrier.h"
#include "engine/ops/branches.h"
#include "engine/ops/builtin.h"
#include "engine/ops/collective.h"
#include "engine/ops/tcgen05.h"
#include "engine/simd/rows.h"

static struct located_place place_of_op(const struct warp_frame *frame, const struct op *op, struct place place)
{
    return (struct located_place){frame, place, place.in_memory ? 0 : op->args[place.at]};
}

// The 32-bit word that lies `offset` bytes into one lane's value.
static uint32_t *word_of(const struct warp *warp, struct located_place at, unsigned lane, uint32_t offset)
{
    if (at.place.in_memory)
        return (uint32_t *)local_byte(warp, lane, at.frame->local_base + at.place.at + offset);
    return (uint32_t *)frame_row(warp, at.frame, at.slot) + (size_t)lane * slot_width(at.slot) + offset / 4;
}

// Copies an argument or a result from one frame to another.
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
    const struct call_site *site = op->call_site;
    struct located_place at = place_of_op(warp->frame, op, site->arguments[index]);
    memset(bytes, 0, size);
    for (uint32_t offset = 0; offset < MIN(size, at.place.size); offset += 4)
        memcpy((uint8_t *)bytes + offset, word_of(warp, at, lane, offset), MIN(size - offset, 4));
}

void call_write_result(struct warp *warp, const struct op *op, unsigned lane, uint64_t value)
{
    const struct call_site *site = op->call_site;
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
    struct warp_frame *frame = &warp->frames.items[warp->frames.count];
    warp->frames.count++;
    frame->offset = (uint32_t)offset;
    frame->capacity = bytes;
    return frame;
}

// The least that recursion takes of a GPU's stack, once this callee has been entered too.
static uint32_t recursion_bytes_with(const struct warp *warp, const struct code *callee)
{
    enum { LONGEST_CYCLE = 4, RETURN_ADDRESS_BYTES = 8 };
    const struct warp_frame *frame = warp->frame;
    for (int i = 0; i < LONGEST_CYCLE && frame->depth; i++, frame = &warp->frames.items[frame->parent])
        if (frame->code == callee)
            return warp->frame->recursion_bytes + RETURN_ADDRESS_BYTES + callee->local_bytes;
    return warp->frame->recursion_bytes;
}

// Only machine code knows a frame's size, so this waits until a GPU would certainly have run out.
static bool exceeds_stack_limit(const struct warp *warp, uint32_t recursion_bytes)
{
    uint64_t limit = warp->runner->launch->gpu->stack_limit;
    return limit && recursion_bytes > 2 * limit + warp->frames.items->local_top;
}

// Gives null if the stack is full. The warp's other frames may move.
static inline struct warp_frame *push_frame(struct warp *warp, const struct op *op, uint32_t lanes,
                                            const struct code *code, uint32_t recursion_bytes)
{
    uint16_t depth = warp->frame->depth;
    uint32_t local_base = (warp->frame->local_top + code->local_alignment - 1) & -code->local_alignment;
    if (depth >= DEEPEST_CALLS || (uint64_t)local_base + code->local_bytes > LARGEST_STACK)
        return NULL;

    struct warp_frame *frame = claim_frame(warp, code->register_bytes);
    if (!frame)
        return NULL;

    *frame = (struct warp_frame){.code = code,
                                 .call = op,
                                 .lanes = lanes,
                                 .offset = frame->offset,
                                 .capacity = frame->capacity,
                                 .local_base = local_base,
                                 .local_top = local_base + code->local_bytes,
                                 .parent = warp->running->frame,
                                 .depth = depth + 1,
                                 .recursion_bytes = recursion_bytes};

    if (frame->offset + frame->capacity > warp->register_capacity || frame->local_top > warp->local_used)
        warp_reserve(warp, frame);
    return frame;
}

static void transfer_arguments(struct warp *warp, const struct warp_frame *frame)
{
    const struct call_site *site = frame->call->call_site;
    const struct place *parameters = frame->code->parameters; // Null if the function could not be lowered.
    for (uint32_t i = 0; parameters && i < site->argument_count; i++) {
        struct located_place to = {frame, parameters[i], parameters[i].at};
        struct located_place from = place_of_op(&warp->frames.items[frame->parent], frame->call, site->arguments[i]);

        // The frame's registers are these lanes' alone, but its local memory is not.
        bool uses_memory = to.place.in_memory || from.place.in_memory;
        transfer(warp, to, from, uses_memory ? frame->lanes : EVERY_LANE);
    }
}

static const struct op *enter(struct warp *warp, const struct op *op, uint32_t lanes, const struct code *code)
{
    uint32_t recursion_bytes = recursion_bytes_with(warp, code);
    if (UNLIKELY(recursion_bytes) && exceeds_stack_limit(warp, recursion_bytes))
        return warp_fail(warp, op, first_lane(lanes), FAULT_STACK_OVERFLOW,
                         "this recursion needs more than the %lu bytes that cudaLimitStackSize allows",
                         warp->runner->launch->gpu->stack_limit);

    struct warp_frame *frame = push_frame(warp, op, lanes, code, recursion_bytes);
    if (!frame)
        return warp_fault(warp, op, first_lane(lanes), (struct fault){.kind = FAULT_STACK_OVERFLOW});
    warp_enter_frame(warp, &warp->frames.items[frame->parent]); // The caller's frame may have moved.

    uint32_t widths = op->call_site->register_widths;
    bool copies_rows = widths != NOT_ALL_WORDS && widths == code->register_widths && !warp->followed_closely;
    if (copies_rows)
        rows_accesses()->pass_arguments(warp, op, code->parameters, warp->registers + frame->offset);

    warp_enter_frame(warp, frame);
    for (uint32_t i = 0; i < code->zeroed_count; i++)
        memset(row(warp, code->zeroed[i]), 0, width_bytes(slot_width(code->zeroed[i])));
    if (observer_of(warp))
        observer_of(warp)->enter(warp, lanes);
    if (!copies_rows)
        transfer_arguments(warp, frame);

    warp->running->frame = (uint16_t)(frame - warp->frames.items);
    warp->limit = LEAVE; // No other group is in the new frame, so there is none to meet.
    return code->ops;
}

static const struct op *call_direct(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return enter(warp, op, lanes, function_code(op->call_site->callee));
}

static bool arguments_fit(const struct ptx_function *callee, const struct call_site *site)
{
    size_t count = callee->parameter_count;
    bool is_variadic = count && callee->parameters[count - 1]->variadic;
    if (!is_variadic)
        return site->argument_count == count;
    if (site->argument_count == count)
        return site->arguments[count - 1].size <= PTX_MOST_VARIADIC_BYTES;
    return site->argument_count == count - 1;
}

static bool fits_site(const struct ptx_function *callee, const struct call_site *site)
{
    return !callee->is_kernel && arguments_fit(callee, site) && callee->result_count >= site->result_count;
}

static const struct op *call_indirect(struct warp *warp, const struct op *op, uint32_t lanes)
{
    slot_t target = op->args[op->arg_count - 1];
    uint64_t address = lane_get(warp, target, first_lane(lanes));
    struct function *callee = image_callee_at(warp->frame->code->function->image, address);
    if (!callee || !fits_site(callee->source, op->call_site))
        return warp_fault(warp, op, first_lane(lanes), (struct fault){.kind = FAULT_BAD_CALL, .address = address});

    const struct op *next = enter(warp, op, keep_agreeing_lanes(warp, op, lanes, target), function_code(callee));
    return next == LEAVE ? LEAVE : warp_leave(warp, next);
}

static void release_frames(struct warp *warp)
{
    while (warp->frames.count > 1 && !VEC_LAST(warp->frames).lanes)
        warp->frames.count--;
}

static const struct op *run_exit(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (warp->block->tensor_memory && leaks_tensor_memory(warp, op, lanes))
        return LEAVE;
    if (observer_of(warp)) {
        observer_of(warp)->exit(warp, op, lanes);
        if (warp_was_alarmed(warp, op))
            return LEAVE;
    }

    for (struct warp_frame *frame = warp->frame; frame->depth; frame = &warp->frames.items[frame->parent])
        frame->lanes &= ~lanes;
    release_frames(warp);

    warp->group_count--;
    *warp->running = warp->groups[warp->group_count];
    warp->running = NULL;
    warp->alive &= ~lanes;
    if (warp->alive)
        collectives_note_exit(warp);
    barriers_note_exit(warp, lanes);
    return LEAVE;
}

static inline void return_results(struct warp *warp, const struct op *op, const struct warp_frame *caller,
                                  uint32_t lanes)
{
    const struct op *call = warp->frame->call;
    const struct call_site *site = call->call_site;
    bool copies_row = site->result_count == 1 && !site->results->in_memory && !op->returned->in_memory &&
                      !warp->followed_closely && slot_width(call->arg[0]) == slot_width(op->arg[0]);
    if (copies_row) {
        rows_accesses()->copy(frame_row(warp, caller, call->arg[0]), row(warp, op->arg[0]), slot_width(op->arg[0]),
                              lanes);
        return;
    }

    for (uint32_t i = 0; i < site->result_count; i++)
        transfer(warp, place_of_op(caller, call, site->results[i]), place_of_op(warp->frame, op, op->returned[i]),
                 lanes);
}

static const struct op *run_return(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct warp_frame *frame = warp->frame;
    struct warp_frame *caller = &warp->frames.items[frame->parent];
    const struct op *next = frame->call + 1;
    return_results(warp, op, caller, lanes);

    frame->lanes &= ~lanes;
    if (warp->followed_closely && !frame->lanes)
        observer_of(warp)->leave(warp, frame);
    release_frames(warp);

    warp->running->frame = frame->parent;
    if (warp->group_count > 1)
        return warp_leave(warp, next);
    warp_enter_frame(warp, caller);
    return next;
}

void decode_exit(struct decoder *decoder, int unused)
{
    take(decoder, "uni");
    emit(decoder, OP_EXIT, run_exit);
}

// The results that are in registers become the op's sources.
void decode_return(struct decoder *decoder, int unused)
{
    const struct lowering *lowering = decoder->lowering;
    const struct ptx_function *source = lowering->function->source;
    if (source->is_kernel) {
        decode_exit(decoder, unused);
        return;
    }

    take(decoder, "uni");
    struct place *results =
        arena_copy(lowering->arena, lowering->code->results, source->result_count * sizeof *results);
    for (size_t i = 0; i < source->result_count; i++) {
        if (!results[i].in_memory) {
            add_source_value(decoder, results[i].at);
            results[i].at = decoder->op.arg_count - 1U;
        }
    }
    decoder->op.returned = results;
    emit(decoder, OP_RETURN, run_return);
}

// The value for an argument or a result that is not a .param variable.
static value_id passed_value(struct decoder *decoder, const struct ptx_operand *operand, bool is_result)
{
    if (operand->kind == PTX_OPERAND_REGISTER)
        return operand->index;
    if (is_result) // It is "_".
        return lowering_new_value(decoder->lowering, WIDTH_64);
    return source_value(decoder, operand, operand->kind == PTX_OPERAND_SINGLE ? PTX_B32 : PTX_B64);
}

static struct place add_place(struct decoder *decoder, const struct ptx_operand *operand, bool is_result)
{
    struct lowering *lowering = decoder->lowering;
    value_id value;
    uint32_t size;
    if (operand->kind == PTX_OPERAND_VARIABLE && operand->variable->space == PTX_PARAM) {
        size = (uint32_t)operand->variable->size;
        if (!lowering_parameter_value(lowering, operand->variable, &value))
            return (struct place){
                .in_memory = true, .at = lowering_local_offset(lowering, operand->variable), .size = size};
    } else {
        value = passed_value(decoder, operand, is_result);
        size = value_width(decoder, value) * (uint32_t)sizeof(uint32_t);
    }

    if (is_result)
        add_result_value(decoder, value);
    else
        add_source_value(decoder, value);
    return (struct place){.at = decoder->op.arg_count - 1U, .size = size};
}

// Adds the (list) of results or arguments at operand `*next`, if there is one, and moves `*next` past it.
static struct place *add_places(struct decoder *decoder, unsigned *next, bool are_results, uint32_t *count)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    if (*next >= instruction->operand_count || instruction->operands[*next].kind != PTX_OPERAND_LIST)
        return NULL;

    const struct ptx_operand *list = operand_at(decoder, *next);
    *next += 1;
    *count = list->part_count;
    struct place *places = ARENA_ARRAY(decoder->lowering->arena, struct place, list->part_count);
    for (uint32_t i = 0; i < list->part_count; i++)
        places[i] = add_place(decoder, &list->parts[i], are_results);
    return places;
}

static uint32_t argument_widths(const struct decoder *decoder, const struct call_site *site)
{
    uint32_t widths = NO_WIDTHS_YET;
    for (uint32_t i = 0; i < site->argument_count; i++) {
        if (site->arguments[i].in_memory)
            return NOT_ALL_WORDS;
        widths = with_width(widths, value_width(decoder, decoder->args[site->arguments[i].at]));
    }
    return widths;
}

static void emit_direct_call(struct decoder *decoder, struct call_site *site, const struct ptx_function *callee)
{
    if (emit_builtin(decoder, callee->name, site))
        return;

    site->callee = image_resolve_function(decoder->lowering->function->image, callee);
    if (!site->callee)
        refuse(decoder, "the function %s is in no loaded code and is not modelled", callee->name);
    else if (!fits_site(site->callee->source, site))
        refuse(decoder, "its arguments do not match %s", callee->name);
    emit(decoder, OP_DIRECT_CALL, call_direct);
}

// The operands are: (results), target, (arguments), prototype. All but the target may be left out.
void decode_call(struct decoder *decoder, int unused)
{
    struct call_site *site = ARENA_NEW(decoder->lowering->arena, struct call_site);
    decoder->op.call_site = site;
    take(decoder, "uni");

    unsigned next = 0;
    site->results = add_places(decoder, &next, true, &site->result_count);
    const struct ptx_operand *target = operand_at(decoder, next);
    next++;
    site->arguments = add_places(decoder, &next, false, &site->argument_count);
    site->register_widths = argument_widths(decoder, site);
    decoder->lowering->after_call = true;

    if (target->kind == PTX_OPERAND_FUNCTION) {
        emit_direct_call(decoder, site, target->function);
        return;
    }
    operand_at(decoder, next); // The prototype is required, but the callee itself is checked when it is known.
    add_source(decoder, target, PTX_U64);
    emit(decoder, OP_INDIRECT_CALL, call_indirect);
}
