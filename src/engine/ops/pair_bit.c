#include "engine/ops/pair_bit.h"

#include "engine/access.h"
#include "engine/lowering/operands.h"
#include "engine/shared_ranks.h"
#include "engine/warp_run.h"

static uint64_t with_rank_for_pair_bit(const struct block *block, uint64_t address)
{
    uint32_t restored = (uint32_t)low_bits(address, SHARED_RANK_SHIFT) | SHARED_PAIR_BIT;
    if (address & SHARED_PAIR_BIT || block->slot_of_granule[restored >> SHARED_GRANULE_BITS] == NO_SHARED_SLOT)
        return address;
    return shared_address_in_block(address | SHARED_PAIR_BIT, shared_owner_rank(block, address) & ~1U);
}

static const struct op *run_follow(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, with_rank_for_pair_bit(warp->block, lane_get(warp, op->arg[1], lane)));
    return op + 1;
}

// Like a helper, the op goes ahead of the one that is being built.
value_id follow_pair_bit(struct decoder *decoder, value_id address)
{
    struct lowering *lowering = decoder->lowering;
    if (!lowering->function->image->pair_bit)
        return address;

    value_id args[] = {lowering_new_value(lowering, WIDTH_64), address};
    struct op op = {
        .kind = OP_INSPECT_ADDRESS,
        .body = run_follow,
        .args = arena_copy(&lowering->scratch, args, sizeof args),
        .arg_count = COUNT_OF(args),
        .result_count = 1,
        .instruction = decoder->index,
    };
    VEC_PUSH(lowering->ops, op);
    return args[0];
}

static bool is_address_in_even_block(const struct warp *warp, uint32_t value)
{
    struct window window = shared_window(warp, value);
    bool is_in_variable = SHARED_WINDOW + value - window.start < window.size;
    return value & SHARED_PAIR_BIT && is_in_variable && shared_owner_rank(warp->block, value) % 2 == 0;
}

static const struct op *run_watch(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        if (is_address_in_even_block(warp, (uint32_t)lane_get(warp, op->arg[0], lane)))
            return warp_fail(warp, op, lane, FAULT_UNSUPPORTED,
                             "naming a pair's odd block by bit 24 of a shared address. Use mapa");
    return op + 1;
}

void watch_pair_bit(struct decoder *decoder)
{
    bool may_be_address = decoder->op.type == PTX_B32 || decoder->op.type == PTX_B64;
    if (!may_be_address || !decoder->lowering->function->image->pair_bit)
        return;

    const struct ptx_operand *mask = operand_at(decoder, 2);
    if (mask->kind != PTX_OPERAND_INTEGER || mask->value != SHARED_PAIR_BIT)
        return;

    add_source(decoder, operand_at(decoder, 1), decoder->op.type);
    emit(decoder, OP_FAULT, run_watch);
}
