// Turns address operands into generic addresses, and decodes the instructions that compute or inspect addresses.
#include "engine/ops/addresses.h"

#include "engine/access_info.h"
#include "engine/cluster.h"
#include "engine/launch_state.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/lowering/variables.h"
#include "engine/ops/pair_bit.h"
#include "engine/shared_ranks.h"
#include "engine/warp_run.h"

enum { LEAST_ALLOCA_ALIGNMENT = 16, GREATEST_ALLOCA_ALIGNMENT = 4096 };

static uint64_t window_of(enum ptx_space space)
{
    if (space == PTX_SHARED)
        return SHARED_WINDOW;
    return space == PTX_LOCAL ? LOCAL_WINDOW : 0;
}

uint32_t take_space(struct decoder *decoder, enum ptx_space *space)
{
    static const char names[] = "global|const|shared|shared::cta|shared::cluster|local|param|param::entry|param::func";
    static const enum ptx_space spaces[] = {PTX_GLOBAL, PTX_CONST, PTX_SHARED, PTX_SHARED, PTX_SHARED,
                                            PTX_LOCAL,  PTX_PARAM, PTX_PARAM,  PTX_PARAM};
    int index = take_any(decoder, names);
    *space = index < 0 ? PTX_GENERIC : spaces[index];

    switch (*space) {
    case PTX_GLOBAL:
    case PTX_CONST:
        return MEMORY_GLOBAL;
    case PTX_SHARED:
        return MEMORY_SHARED;
    case PTX_LOCAL:
        return MEMORY_LOCAL;
    default:
        return MEMORY_ANYWHERE;
    }
}

void take_cache_hints(struct decoder *decoder)
{
    if (take(decoder, "L2::cache_hint")) // The policy is the last operand.
        ignore_other_operands(decoder);
    take_all(decoder, L1_PRIORITIES "|" L2_PRIORITIES "|" L2_PREFETCHES);
}

const struct ptx_operand *address_base(const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_ADDRESS && operand->part_count == 1 ? operand->parts : operand;
}

// The space that an address is really in, when the instruction names `space`.
static enum ptx_space space_of_address(const struct decoder *decoder, const struct ptx_operand *base,
                                       enum ptx_space space)
{
    if (base->kind == PTX_OPERAND_VARIABLE)
        return variable_home(base->variable);
    if (space != PTX_PARAM || decoder->lowering->function->source->is_kernel)
        return space;

    // A device function's own parameters are on its stack, but it may be given the address of a kernel's.
    const struct ptx_opcode *opcode = decoder->opcode;
    bool is_the_kernels = opcode->mnemonic == PTX_CVTA || ptx_has_modifier(opcode, PTX_MOD_ENTRY_PARAM);
    return is_the_kernels ? PTX_GENERIC : PTX_LOCAL;
}

// The value and the constant that add up to a generic address.
static value_id address_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space,
                              uint64_t *offset)
{
    const struct ptx_operand *base = address_base(operand);
    *offset = window_of(space_of_address(decoder, base, space));
    if (base->kind != PTX_OPERAND_REGISTER)
        return source_value(decoder, base, PTX_U64);

    *offset += (uint64_t)base->value;
    if (value_width(decoder, base->index) == WIDTH_PREDICATE)
        refuse(decoder, "its address is a predicate");
    return base->index;
}

enum width add_base_address(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space)
{
    uint64_t offset;
    value_id base = address_value(decoder, operand, space, &offset);
    decoder->op.offset = (int64_t)offset;
    add_source_value(decoder, base);
    return value_width(decoder, base);
}

void add_generic_address(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space)
{
    uint64_t offset;
    value_id address = address_value(decoder, operand, space, &offset);
    if (value_width(decoder, address) != WIDTH_64)
        address = emit_helper(decoder, "cvt.u64.u32", WIDTH_64, &address, 1);

    if (offset) {
        value_id terms[] = {address, lowering_constant(decoder->lowering, WIDTH_64, offset)};
        address = emit_helper(decoder, "add.s64", WIDTH_64, terms, 2);
    }

    bool may_lack_pair_bit = space == PTX_SHARED && address_base(operand)->kind == PTX_OPERAND_REGISTER;
    if (may_lack_pair_bit)
        address = follow_pair_bit(decoder, address);
    add_source_value(decoder, address);
}

// An address outside the window is left as it is, so that a null pointer stays null.
static uint64_t leave_window(const struct op *op, struct lane *lane)
{
    return in_window(lane->a, op->window) ? lane->a - op->window : lane->a;
}

void decode_convert_address(struct decoder *decoder, int unused)
{
    enum ptx_space space;
    bool from_generic = take(decoder, "to");
    take_space(decoder, &space);
    enum ptx_type type = take_type(decoder);
    add_result(decoder, operand_at(decoder, 0), type);

    if (from_generic) {
        add_source(decoder, operand_at(decoder, 1), type);
        decoder->op.window = window_of(space);
        if (window_of(space))
            emit_lanewise(decoder, leave_window);
        else
            emit_copy(decoder, type);
        return;
    }

    if (type_width(type) != WIDTH_64)
        refuse(decoder, "generic addresses have 64 bits");
    add_generic_address(decoder, operand_at(decoder, 1), space);
    emit_copy(decoder, type);
}

// The `operation` of isspacep.
enum space_test {
    IS_GLOBAL,
    IS_CONST,
    IS_SHARED,
    IS_OWN_SHARED,
    IS_CLUSTER_SHARED,
    IS_LOCAL,
    IS_PARAM,
    IS_ENTRY_PARAM
};

static bool lies_in(const struct warp *warp, enum space_test test, uint64_t address)
{
    const struct region *region;
    switch (test) {
    case IS_GLOBAL:
        return !in_window(address, SHARED_WINDOW) && !in_window(address, LOCAL_WINDOW);
    case IS_CONST:
        region = memory_map_find(&warp->runner->launch->gpu->memory, address);
        return region && region->kind == REGION_CONSTANT;
    case IS_SHARED:
    case IS_OWN_SHARED:
        return in_window(address, SHARED_WINDOW) && shared_owner_rank(warp->block, address) == warp->block->rank;
    case IS_CLUSTER_SHARED:
        return in_window(address, SHARED_WINDOW);
    case IS_LOCAL:
        return in_window(address, LOCAL_WINDOW);
    default:
        return in_window(address, PARAMETER_WINDOW);
    }
}

static const struct op *test_space(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, lies_in(warp, op->operation, lane_get(warp, op->arg[1], lane)));
    return op + 1;
}

void decode_test_space(struct decoder *decoder, int unused)
{
    decoder->op.operation =
        take_or_first(decoder, "global|const|shared|shared::cta|shared::cluster|local|param|param::entry");
    add_result(decoder, operand_at(decoder, 0), PTX_PRED);
    add_generic_address(decoder, operand_at(decoder, 1), PTX_GENERIC);
    emit(decoder, OP_INSPECT_ADDRESS, test_space);
}

// The same shared address as a, in the block of the cluster whose rank is b.
static uint64_t map_to_block(const struct op *op, struct lane *lane)
{
    return shared_address_in_block(lane->a, (uint32_t)lane->b);
}

void decode_map_address(struct decoder *decoder, int unused)
{
    take(decoder, "shared::cluster");
    enum ptx_type type = take_type(decoder);
    EMIT_SCALAR(decoder, map_to_block, type, type, PTX_U32);
}

static const struct op *owning_block(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, shared_owner_rank(warp->block, lane_get(warp, op->arg[1], lane)));
    return op + 1;
}

void decode_owning_block(struct decoder *decoder, int unused)
{
    take(decoder, "shared::cluster");
    enum ptx_type type = take_type(decoder);
    add_result(decoder, operand_at(decoder, 0), PTX_U32);
    add_source(decoder, operand_at(decoder, 1), type);
    emit(decoder, OP_INSPECT_ADDRESS, owning_block);
}

const struct op *run_local_address(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t address = (uint64_t)op->offset + warp->frame->local_base;
    void *result = row(warp, op->arg[0]);
    if ((lanes | op->free_lanes) == EVERY_LANE && slot_width(op->arg[0]) == WIDTH_64) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            ((uint64_t *)result)[lane] = address;
    } else {
        EACH_LANE(lane, lanes)
            row_set(result, slot_width(op->arg[0]), lane, address);
    }
    return op + 1;
}

// Lanes that have parted from their frame's others may have calls under way, whose frames lie above it.
static uint64_t top_of_all_frames(const struct warp *warp)
{
    uint64_t top = warp->frame->local_top;
    VEC_EACH(frame, warp->frames)
        if (frame->lanes)
            top = MAX(top, frame->local_top);
    return top;
}

// The lanes of a frame share one stack top, so each gets what the greediest asks for.
static const struct op *allocate_on_stack(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t size = 0;
    EACH_LANE(lane, lanes)
        size = MAX(size, lane_get(warp, op->arg[1], lane));

    uint64_t start = align_up(warp->frame->local_top, op->alignment);
    if (size > LARGEST_STACK || start + size > LARGEST_STACK)
        return warp_fault(warp, op, first_lane(lanes), (struct fault){.kind = FAULT_STACK_OVERFLOW});
    if (warp->frame->lanes != lanes)
        start = align_up(top_of_all_frames(warp), op->alignment);

    warp->frame->local_top = (uint32_t)align_up(start + size, 8);
    warp_reserve(warp, warp->frame);
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, LOCAL_FLOOR + start);
    return op + 1;
}

void decode_alloca(struct decoder *decoder, int unused)
{
    enum ptx_type type = take_type(decoder);
    add_result(decoder, operand_at(decoder, 0), type);
    add_source(decoder, operand_at(decoder, 1), type);

    int64_t alignment = decoder->instruction->operand_count > 2 ? operand_at(decoder, 2)->value : 0;
    decoder->op.alignment = (uint64_t)MIN(MAX(alignment, LEAST_ALLOCA_ALIGNMENT), GREATEST_ALLOCA_ALIGNMENT);
    emit(decoder, OP_ALLOCA, allocate_on_stack);
}
