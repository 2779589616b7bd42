// mov, which also packs values into a wider one and unpacks them.
#include "engine/ops/move.h"

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/simd/rows.h"

enum { MOST_ELEMENTS = 4 };

static uint64_t move(const struct op *op, struct lane *lane)
{
    return lane->a;
}

static uint64_t pack(const struct op *op, struct lane *lane)
{
    const uint64_t parts[] = {lane->a, lane->b, lane->c, lane->d};
    uint64_t whole = 0;
    for (unsigned i = 0; i < op->arg_count - 1U; i++)
        whole |= low_bits(parts[i], op->part_bits) << i * op->part_bits;
    return whole;
}

static uint64_t unpack(const struct op *op, struct lane *lane)
{
    for (unsigned i = 1; i < op->result_count; i++)
        lane->more[i - 1] = low_bits(lane->a >> i * op->part_bits, op->part_bits);
    return low_bits(lane->a, op->part_bits);
}

// Double-precision libraries and shuffles split and join 64-bit values all the time.
static const struct op *join_halves(struct warp *warp, const struct op *op, uint32_t lanes)
{
    _Alignas(64) uint64_t whole[WARP_SIZE];
    const uint32_t *low = row(warp, op->arg[1]);
    const uint32_t *high = row(warp, op->arg[2]);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        whole[lane] = (uint64_t)high[lane] << 32 | low[lane];
    rows_accesses()->copy(row(warp, op->arg[0]), whole, WIDTH_64, lanes);
    return op + 1;
}

static const struct op *split_halves(struct warp *warp, const struct op *op, uint32_t lanes)
{
    _Alignas(64) uint32_t low[WARP_SIZE], high[WARP_SIZE];
    const uint64_t *whole = row(warp, op->arg[2]);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        low[lane] = (uint32_t)whole[lane];
        high[lane] = (uint32_t)(whole[lane] >> 32);
    }
    rows_accesses()->copy(row(warp, op->arg[0]), low, WIDTH_32, lanes);
    rows_accesses()->copy(row(warp, op->arg[1]), high, WIDTH_32, lanes);
    return op + 1;
}

static void emit_unpack(struct decoder *decoder, const struct ptx_operand *to, const struct ptx_operand *from,
                        enum ptx_type type)
{
    add_results(decoder, to, to->part_count, PTX_B32);
    add_source(decoder, from, type);
    if (decoder->op.part_bits == 32)
        emit_lanewise_as(decoder, OP_COMPUTE, split_halves, unpack);
    else
        emit_lanewise(decoder, unpack);
}

static void emit_pack(struct decoder *decoder, const struct ptx_operand *to, const struct ptx_operand *from,
                      enum ptx_type type)
{
    add_result(decoder, to, type);
    add_sources(decoder, from, from->part_count, PTX_B32);
    if (decoder->op.part_bits == 32)
        emit_lanewise_as(decoder, OP_COMPUTE, join_halves, pack);
    else
        emit_lanewise(decoder, pack);
}

// A move of one value, which is split into parts or made of them if an operand is a vector.
static void emit_move(struct decoder *decoder, const struct ptx_operand *to, const struct ptx_operand *from,
                      enum ptx_type type)
{
    const struct ptx_operand *vector = to->kind == PTX_OPERAND_VECTOR ? to : from;
    if (vector->kind != PTX_OPERAND_VECTOR || vector->part_count == 1) {
        add_results(decoder, to, 1, type);
        add_sources(decoder, from, 1, type);
        emit_lanewise(decoder, move);
        return;
    }
    if (vector->part_count != 2 && vector->part_count != 4) {
        refuse(decoder, "it splits a value into %u parts", vector->part_count);
        return;
    }

    decoder->op.part_bits = (uint8_t)(ptx_type_bits(type) / vector->part_count);
    if (vector == to)
        emit_unpack(decoder, to, from, type);
    else
        emit_pack(decoder, to, from, type);
}

// One axis of a special register such as %tid, whose fourth element is zero.
static struct ptx_operand special_axis(struct decoder *decoder, const char *name, unsigned axis)
{
    static const char axes[] = "xyz";
    if (axis >= strlen(axes))
        return (struct ptx_operand){.kind = PTX_OPERAND_INTEGER};

    const char *element = arena_format(&decoder->lowering->scratch, "%s.%c", name, axes[axis]);
    return (struct ptx_operand){.kind = PTX_OPERAND_SPECIAL, .name = element};
}

static struct ptx_operand moved_part(struct decoder *decoder, const struct ptx_operand *whole, unsigned count,
                                     unsigned index)
{
    if (count == MOST_ELEMENTS && whole->kind == PTX_OPERAND_SPECIAL)
        return special_axis(decoder, whole->name, index);

    // The half of a 128-bit value that is given as four words is a pair of them.
    if (count == 2 && whole->kind == PTX_OPERAND_VECTOR && whole->part_count == 4)
        return (struct ptx_operand){
            .kind = PTX_OPERAND_VECTOR, .parts = whole->parts + (index ? 2 : 0), .part_count = 2};
    return *element_at(decoder, whole, count, index);
}

void decode_move(struct decoder *decoder, int unused)
{
    enum ptx_type type;
    unsigned count = take_elements(decoder, &type);

    // A vector's elements move at once, so each is copied before any is overwritten.
    struct ptx_operand sources[MOST_ELEMENTS];
    for (unsigned i = 0; i < count; i++) {
        sources[i] = moved_part(decoder, operand_at(decoder, 1), count, i);
        if (count > 1 && sources[i].kind == PTX_OPERAND_REGISTER)
            sources[i] =
                (struct ptx_operand){.kind = PTX_OPERAND_REGISTER,
                                     .index = copy_of_value(decoder, source_value(decoder, &sources[i], type))};
    }

    for (unsigned i = 0; i < count; i++) {
        struct ptx_operand to = moved_part(decoder, operand_at(decoder, 0), count, i);
        emit_move(decoder, &to, &sources[i], type);
    }
}

value_id copy_of_value(struct decoder *decoder, value_id value)
{
    enum width width = value_width(decoder, value);
    return emit_helper(decoder, width == WIDTH_64 ? "mov.b64" : "mov.b32", width, &value, 1);
}
