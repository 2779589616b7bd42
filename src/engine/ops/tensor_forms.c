// Turns the modifiers and operands of a tensor copy into an op.
#include "engine/ops/tensor_forms.h"

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/addresses.h"
#include "engine/ops/bulk.h"
#include "engine/ops/tensor_copy.h"

// Adds [map, {coordinates}], and gives how many im2col offsets go with them.
static unsigned add_box(struct decoder *decoder, struct tensor_copy *form, const struct ptx_operand *operand,
                        const char *modes)
{
    unsigned rank = (unsigned)(take_any(decoder, "1d|2d|3d|4d|5d") + 1);
    enum tensor_mode mode = take_or_first(decoder, modes);
    if (!rank || (mode == TENSOR_IM2COL && rank < 3) || (mode == TENSOR_FOUR_ROWS && rank != 2)) {
        refuse(decoder, "its mode does not allow its number of dimensions");
        return 0;
    }
    if (operand->kind != PTX_OPERAND_ADDRESS || operand->part_count != 2) {
        refuse(decoder, "it must name a tensor map and coordinates");
        return 0;
    }

    add_generic_address(decoder, &operand->parts[0], PTX_GENERIC);
    form->rank = rank;
    form->mode = mode;
    add_sources(decoder, &operand->parts[1], mode == TENSOR_FOUR_ROWS ? 1 + GATHERED_ROWS : rank, PTX_S32);
    add_zeros_up_to(decoder, TENSOR_ARG_SHARED);
    return mode == TENSOR_IM2COL ? rank - 2 : 0;
}

// The modes are in the order of enum tensor_mode.
static const char load_modes[] = "tile|tile::gather4|im2col";
static const char store_modes[] = "tile|tile::scatter4|im2col_no_offs";

static void emit_load(struct decoder *decoder, struct tensor_copy *form)
{
    unsigned offset_count = add_box(decoder, form, operand_at(decoder, 1), load_modes);
    add_generic_address(decoder, operand_at(decoder, 0), PTX_SHARED);
    add_generic_address(decoder, operand_at(decoder, 2), PTX_SHARED);
    take(decoder, "mbarrier::complete_tx::bytes");
    form->signals_pair = take_any(decoder, "cta_group::1|cta_group::2") == 1;

    if (offset_count)
        add_sources(decoder, operand_at(decoder, 3), offset_count, PTX_U16);
    add_zeros_up_to(decoder, TENSOR_ARG_BLOCK_MASK);

    form->multicasts = take(decoder, "multicast::cluster");
    if (form->multicasts)
        add_source(decoder, operand_at(decoder, offset_count ? 4 : 3), PTX_B16);
    emit(decoder, OP_ASYNC_COPY, load_tensor_box);
}

static void emit_store(struct decoder *decoder, struct tensor_copy *form)
{
    form->stores = true;
    decoder->op.operation = take(decoder, "reduce") ? (uint8_t)take_atomic_operation(decoder) : NO_REDUCTION;
    take(decoder, "bulk_group");

    add_box(decoder, form, operand_at(decoder, 0), store_modes);
    add_generic_address(decoder, operand_at(decoder, 1), PTX_SHARED);
    add_zeros_up_to(decoder, TENSOR_ARG_BLOCK_MASK);
    emit(decoder, OP_ASYNC_COPY, store_tensor_box);
}

static void emit_prefetch(struct decoder *decoder, struct tensor_copy *form)
{
    take(decoder, "L2");
    unsigned offset_count = add_box(decoder, form, operand_at(decoder, 0), load_modes);
    add_zeros_up_to(decoder, TENSOR_ARG_OFFSETS);

    if (offset_count)
        add_sources(decoder, operand_at(decoder, 1), offset_count, PTX_U16);
    add_zeros_up_to(decoder, TENSOR_ARG_BLOCK_MASK);
    emit(decoder, OP_ASYNC_COPY, prefetch_tensor_box);
}

void decode_tensor_copy(struct decoder *decoder, enum ptx_space to)
{
    struct tensor_copy *form = ARENA_NEW(decoder->lowering->arena, struct tensor_copy);
    decoder->op.tensor_copy = form;

    if (take(decoder, "prefetch"))
        emit_prefetch(decoder, form);
    else if (to == PTX_SHARED)
        emit_load(decoder, form);
    else
        emit_store(decoder, form);
}
