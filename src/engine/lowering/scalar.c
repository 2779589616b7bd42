// Emits lanewise ops, and runs those that have no vector handler.
#include "engine/lowering/scalar.h"

#include <fenv.h>

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/simd/rows.h"

void take_flag(struct decoder *decoder, const char *modifier, enum math_mode mode)
{
    if (take(decoder, modifier))
        decoder->op.math_mode |= mode;
}

void take_clamp(struct decoder *decoder)
{
    if (take_any(decoder, "clamp|wrap") == 0)
        decoder->op.math_mode |= MODE_CLAMP;
}

void take_rounding(struct decoder *decoder)
{
    decoder->op.math_mode |= take_or_first(decoder, "rn|rz|rm|rp|rna"); // In the order of enum rounding.
}

void set_host_rounding(enum rounding rounding)
{
    static const int host_rounding[] = {[ROUND_NEAREST] = FE_TONEAREST,
                                        [ROUND_ZERO] = FE_TOWARDZERO,
                                        [ROUND_DOWN] = FE_DOWNWARD,
                                        [ROUND_UP] = FE_UPWARD,
                                        [ROUND_AWAY] = FE_TONEAREST};
    fesetround(host_rounding[rounding]);
}

static const struct op *run_scalar(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const slot_t *sources = op->arg + op->result_count;
    unsigned source_count = op->arg_count - op->result_count;
    if (op->math_mode & MODE_HOST_ROUNDING)
        set_host_rounding(op->math_mode & MODE_ROUNDING);

    EACH_LANE(index, lanes) {
        struct lane lane;
        lane.a = source_count > 0 ? lane_get(warp, sources[0], index) : 0;
        lane.b = source_count > 1 ? lane_get(warp, sources[1], index) : 0;
        lane.c = source_count > 2 ? lane_get(warp, sources[2], index) : 0;
        lane.d = source_count > 3 ? lane_get(warp, sources[3], index) : 0;

        lane_set(warp, op->arg[0], index, op->scalar(op, &lane));
        for (unsigned i = 1; i < op->result_count; i++)
            lane_set(warp, op->arg[i], index, lane.more[i - 1]);
    }

    if (op->math_mode & MODE_HOST_ROUNDING)
        set_host_rounding(ROUND_NEAREST);
    return op + 1;
}

void emit_lanewise_as(struct decoder *decoder, enum op_kind kind, handler_fn *body, scalar_fn *scalar)
{
    decoder->op.scalar = scalar;
    emit(decoder, kind, body);
    VEC_LAST(decoder->lowering->ops).flags |= OP_LANEWISE;
}

void emit_lanewise(struct decoder *decoder, scalar_fn *scalar)
{
    const struct row_handler *vector = rows_find_spelling(decoder->opcode->text);
    unsigned source_count = decoder->op.arg_count - decoder->op.result_count;
    if (vector && vector->source_count == source_count && decoder->op.result_count == 1)
        emit_lanewise_as(decoder, vector->kind, vector->handler, scalar);
    else
        emit_lanewise_as(decoder, OP_COMPUTE, run_scalar, scalar);
}

static uint64_t extend_source(const struct op *op, struct lane *lane)
{
    return extend(op->type, lane->a);
}

void emit_copy(struct decoder *decoder, enum ptx_type type)
{
    decoder->op.type = (uint8_t)type;
    decoder->op.math_mode = 0;
    if (ptx_type_bits(type) < 32) {
        emit_lanewise_as(decoder, OP_COMPUTE, run_scalar, extend_source);
        return;
    }

    enum op_kind kind = type_width(type) == WIDTH_64 ? OP_MOVE_64 : OP_MOVE_32;
    emit_lanewise_as(decoder, kind, rows_handler_of(kind), extend_source);
}

void emit_scalar(struct decoder *decoder, scalar_fn *scalar, const enum ptx_type *types, size_t count)
{
    add_result(decoder, operand_at(decoder, 0), types[0]);
    for (unsigned i = 1; i < count; i++)
        add_source(decoder, operand_at(decoder, i), types[i]);
    emit_lanewise(decoder, scalar);
}
