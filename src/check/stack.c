// Finds the pointer that each access comes from, and reports an access that leaves that pointer's variable.
#include "check/stack.h"

#include "check/checker.h"
#include "engine/access.h"
#include "symbols/variables.h"

enum { FURTHEST_BASE = 32 }; // How many ops before an access its base is looked for.

static void list_variables(const struct code *code, struct code_info *info, struct symbols *symbols,
                           struct arena *arena)
{
    variable_list variables = {0};
    symbols_stack_variables(symbols, code->function->source, &variables);
    info->stack = ARENA_ARRAY(arena, struct stack_object, variables.count);

    VEC_EACH(variable, variables) {
        // nvcc keeps all of a function's variables in one PTX array, its depot.
        uintptr_t depot_plus_one = (uintptr_t)number_map_get(&code->locals, (uintptr_t)variable->location.variable);
        if (!depot_plus_one || !variable->name || !variable->type || !variable->type->size)
            continue;

        uint64_t start = depot_plus_one - 1 + variable->location.value;
        info->stack[info->stack_count] = (struct stack_object){variable->name, start, variable->type->size};
        info->stack_count++;
    }
    VEC_FREE(variables);
}

// Whether any op from `first` up to `end` writes the slot.
static bool writes_slot(const struct op *first, const struct op *end, slot_t slot)
{
    for (const struct op *op = first; op < end; op++)
        for (uint32_t i = 0; i < op->result_count; i++)
            if (op->args[i] == slot)
                return true;
    return false;
}

// The pointer that an op copies or adds an index to, or NO_SLOT.
static slot_t pointer_source(const struct op *op)
{
    if (has_guard(op))
        return NO_SLOT;

    switch (op->kind) {
    case OP_MOVE_64:
    case OP_ADD_64:
        return op->args[1];
    case OP_MAD_WIDE_S32:
    case OP_MAD_WIDE_U32:
    case OP_MAD_64:
        return op->args[3];
    default:
        return NO_SLOT;
    }
}

// Follows an address back through its arithmetic, within one basic block. A pointer counts as the base only once an
// index has been added, because otherwise the frame's own address would pass for it.
static void find_base(const struct code *code, struct op_info *infos, const struct op *access)
{
    struct op_info *info = &infos[access - code->ops];
    slot_t pointer = access->args[address_arg(access, info)];
    bool is_indexed = false;

    for (const struct op *op = access; op > code->ops && access - op < FURTHEST_BASE;) {
        if (infos[op - code->ops].flags & INFO_JUMP_TARGET)
            return;
        op--;
        if (!writes_slot(op, op + 1, pointer))
            continue;

        if (op->kind == OP_LOCAL_ADDRESS && is_indexed) {
            info->flags &= (uint16_t)~INFO_BASE_IN_SLOT;
            info->flags |= INFO_BASE_IN_FRAME;
            info->base_offset = (uint32_t)op->offset;
        }

        pointer = pointer_source(op);
        if (pointer == NO_SLOT)
            return;
        if (op->kind != OP_MOVE_64)
            is_indexed = true;

        // The register is of use only if it still holds the pointer at the access.
        if (is_indexed && !writes_slot(op, access, pointer)) {
            info->flags |= INFO_BASE_IN_SLOT;
            info->base_slot = pointer;
        }
    }
}

void stack_annotate(const struct code *code, struct code_info *info, struct symbols *symbols, struct arena *arena)
{
    list_variables(code, info, symbols, arena);
    for (uint32_t i = 0; i < code->op_count; i++)
        if (address_arg(&code->ops[i], &info->ops[i]) != NO_ADDRESS_ARG)
            find_base(code, info->ops, &code->ops[i]);
}

uint64_t stack_base_of(const struct warp *warp, const struct warp_frame *frame, const struct op *op, unsigned lane)
{
    const struct op_info *info = op_info_of(frame, op);
    if (info->flags & INFO_BASE_IN_FRAME)
        return LOCAL_WINDOW + info->base_offset + frame->local_base;
    if (!(info->flags & INFO_BASE_IN_SLOT))
        return 0;

    uint64_t pointer = row_get(frame_row(warp, frame, info->base_slot), slot_width(info->base_slot), lane);
    return pointer + window_of_offset(op->offset);
}

// Finds, among a frame and its callers, the one whose part of the stack holds the address. Gives null if none does.
static const struct warp_frame *find_frame(const struct warp *warp, const struct warp_frame *frame, uint64_t address)
{
    uint64_t offset = address - STACK_START;
    while (offset < frame->local_base)
        frame = &warp->frames.items[frame->parent];
    return offset < frame->local_top ? frame : NULL;
}

// One of a frame's variables, at its generic address.
static struct stack_object variable_of(const struct warp_frame *frame, size_t index)
{
    struct stack_object object = frame->code->check_info->stack[index];
    object.start += STACK_START + frame->local_base;
    return object;
}

// A pointer just past one variable may be at the start of the next, and stand for either. So the access is good if it
// is within any variable that the base is in or just past. That variable may be in the frame of the byte before.
static bool leaves_its_variable(const struct warp *warp, uint64_t base, uint64_t address, uint32_t size)
{
    bool base_has_variable = false;

    for (uint64_t back = 0; back <= 1; back++) {
        const struct warp_frame *frame = find_frame(warp, warp->frame, base - back);
        for (size_t i = 0; frame && i < frame->code->check_info->stack_count; i++) {
            struct stack_object variable = variable_of(frame, i);
            bool holds_access = size <= variable.size && address - variable.start <= variable.size - size;
            if (holds_access && base - variable.start <= variable.size)
                return false;
            if (base - variable.start < variable.size)
                base_has_variable = true;
        }
    }
    return base_has_variable;
}

static void report_overrun(struct warp *warp, const struct op *op, const struct access *access, unsigned lane)
{
    struct suspicion suspicion = {
        .symptom = SYMPTOM_STACK_OVERRUN,
        .site = site_at(warp, warp->frame, op),
        .address = access->start + access_offset(access, lane),
        .size = access->size,
        .access = access->mode & MEMORY_WRITE ? ACCESS_WRITE : ACCESS_READ,
        .base = stack_base_of(warp, warp->frame, op, lane),
    };
    suspect(warp, lane_bit(lane), suspicion);
}

void stack_access(struct warp *warp, const struct op *op, const struct access *access)
{
    // Most lanes do what the one before did, so its answer is kept.
    uint64_t last_base = 0;
    uint64_t last_address = 0;
    bool leaves = false;

    EACH_LANE(lane, access->lanes) {
        uint64_t base = stack_base_of(warp, warp->frame, op, lane);
        uint64_t address = access->start + access_offset(access, lane);
        if (base != last_base || address != last_address)
            leaves = leaves_its_variable(warp, base, address, access->size);
        last_base = base;
        last_address = address;

        if (leaves)
            report_overrun(warp, op, access, lane);
    }
}

// Gives null if the thread has exited, or its launch is not checked.
static const struct group *find_checked_group(struct thread thread)
{
    return thread.warp->checks ? warp_find_group(thread.warp, thread.lane) : NULL;
}

uint64_t check_access_base(struct thread thread)
{
    const struct group *group = find_checked_group(thread);
    if (!group)
        return 0;
    return stack_base_of(thread.warp, &thread.warp->frames.items[group->frame], group->pc, thread.lane);
}

bool check_stack_object(struct thread thread, uint64_t address, struct stack_object *object)
{
    const struct group *group = find_checked_group(thread);
    if (!group)
        return false;

    const struct warp_frame *frame = find_frame(thread.warp, &thread.warp->frames.items[group->frame], address);
    for (size_t i = 0; frame && i < frame->code->check_info->stack_count; i++) {
        *object = variable_of(frame, i);
        if (address - object->start < object->size)
            return true;
    }
    return false;
}
