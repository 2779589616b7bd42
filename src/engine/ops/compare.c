// Comparison and selection, a lane at a time.
#include <math.h>

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/families.h"
#include "engine/ops/float.h"

// A comparison's `operation` is the set of orderings that satisfy it.
enum ordering { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum combination { COMBINE_AND, COMBINE_OR, COMBINE_XOR, COMBINE_NOTHING };

static enum ordering order_floats(double a, double b)
{
    if (isunordered(a, b))
        return UNORDERED;
    if (a == b)
        return EQUAL;
    return a < b ? LESS : GREATER;
}

static enum ordering order(enum ptx_type type, uint64_t a, uint64_t b, uint32_t math_mode)
{
    if (ptx_type_is_float(type))
        return order_floats(float_decode(type, a, math_mode), float_decode(type, b, math_mode));

    wide_t x = integer_of(type, a);
    wide_t y = integer_of(type, b);
    if (x == y)
        return EQUAL;
    return x < y ? LESS : GREATER;
}

// Compares the elements that start `shift` bits into a and b.
static bool holds(const struct op *op, const struct lane *lane, unsigned shift)
{
    return order(element_type(op->source_type), lane->a >> shift, lane->b >> shift, op->math_mode) & op->operation;
}

static bool combine(const struct op *op, bool value, bool other)
{
    switch (op->combination) {
    case COMBINE_AND:
        return value && other;
    case COMBINE_OR:
        return value || other;
    case COMBINE_XOR:
        return value != other;
    default:
        return value;
    }
}

static bool is_paired(const struct op *op)
{
    return element_type(op->source_type) != op->source_type;
}

// The second result compares the upper halves of a pair, and is otherwise the opposite of the first.
static uint64_t set_predicate(const struct op *op, struct lane *lane)
{
    bool first = holds(op, lane, 0);
    bool second = is_paired(op) ? holds(op, lane, 16) : !first;
    lane->more[0] = combine(op, second, lane->c);
    return combine(op, first, lane->c);
}

static uint64_t set_value(const struct op *op, struct lane *lane)
{
    uint64_t yes = ptx_type_is_float(op->type) ? float_encode(element_type(op->type), 1, 0) : UINT32_MAX;
    uint64_t first = combine(op, holds(op, lane, 0), lane->c) ? yes : 0;
    if (!is_paired(op))
        return first;

    uint64_t second = combine(op, holds(op, lane, 16), lane->c) ? yes : 0;
    return low_bits(first, 16) | second << 16;
}

static uint8_t take_comparison(struct decoder *decoder)
{
    static const char names[] = "lt|eq|le|gt|ne|ge|num|nan|ltu|equ|leu|gtu|neu|geu|lo|ls|hi|hs";
    static const uint8_t unsigned_forms[] = {LESS, LESS | EQUAL, GREATER, GREATER | EQUAL};
    enum { FIRST_UNSIGNED_FORM = 14 };

    int index = take_any(decoder, names);
    if (index >= FIRST_UNSIGNED_FORM)
        return unsigned_forms[index - FIRST_UNSIGNED_FORM];
    return (uint8_t)(index + 1); // The names before those count through the sets of orderings, from one.
}

static void decode_comparison(struct decoder *decoder, int sets_value)
{
    decoder->op.operation = take_comparison(decoder);
    int combination = take_any(decoder, "and|or|xor");
    decoder->op.combination = combination < 0 ? COMBINE_NOTHING : (uint32_t)combination;
    take_flag(decoder, "ftz", MODE_FTZ);
    decoder->op.type = sets_value ? take_type(decoder) : PTX_PRED;
    decoder->op.source_type = take_type(decoder);

    add_result_pair(decoder, operand_at(decoder, 0), decoder->op.type);
    add_source(decoder, operand_at(decoder, 1), decoder->op.source_type);
    add_source(decoder, operand_at(decoder, 2), decoder->op.source_type);
    if (combination >= 0)
        add_source(decoder, operand_at(decoder, 3), PTX_PRED);
    emit_lanewise(decoder, sets_value ? set_value : set_predicate);
}

static uint64_t select_by_predicate(const struct op *op, struct lane *lane)
{
    return lane->c ? lane->a : lane->b;
}

static uint64_t select_by_sign(const struct op *op, struct lane *lane)
{
    return order(op->source_type, lane->c, 0, op->math_mode) & (EQUAL | GREATER) ? lane->a : lane->b;
}

static void decode_selection(struct decoder *decoder, int by_sign)
{
    enum ptx_type type = take_type(decoder);
    decoder->op.source_type = by_sign ? take_type(decoder) : PTX_PRED;
    if (by_sign)
        take_flag(decoder, "ftz", MODE_FTZ);
    EMIT_SCALAR(decoder, by_sign ? select_by_sign : select_by_predicate, type, type, type, decoder->op.source_type);
}

// Each kind of type has its own comparisons.
#define ON_BITS "and|or|xor? eq|ne "
#define ON_INTEGERS "and|or|xor? eq|ne|lt|le|gt|ge "
#define ON_UNSIGNED "and|or|xor? lo|ls|hi|hs "
#define ON_FLOATS "and|or|xor? eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan "
#define SET_TO "u32|s32|f32|f16|bf16 "

// clang-format off
static const char predicate_forms[] =
    ON_BITS BIT_TYPES ", "
    ON_INTEGERS INTEGER_TYPES ", "
    ON_UNSIGNED UNSIGNED_TYPES ", "
    ON_FLOATS "ftz? f16|f16x2|f32, "
    ON_FLOATS "bf16|bf16x2|f64";

static const char value_forms[] =
    ON_BITS SET_TO BIT_TYPES ", "
    ON_INTEGERS SET_TO INTEGER_TYPES ", "
    ON_UNSIGNED SET_TO UNSIGNED_TYPES ", "
    ON_FLOATS SET_TO "f32|f64, "
    ON_FLOATS "ftz u32|s32|f32|f16 f32, "
    ON_FLOATS "ftz? u16|s16|u32|s32|f16 f16, "
    ON_FLOATS "ftz? u32|s32|f16x2 f16x2, "
    ON_FLOATS "u16|s16|u32|s32|bf16 bf16, "
    ON_FLOATS "u32|s32|bf16x2 bf16x2, "
    ON_FLOATS "bf16 f16";
// clang-format on

static const struct decoder_row rows[] = {
    {PTX_SETP, decode_comparison, false, predicate_forms},
    {PTX_SET, decode_comparison, true, value_forms},
    {PTX_SELP, decode_selection, false, REGISTER_TYPES},
    {PTX_SLCT, decode_selection, true, REGISTER_TYPES " s32, ftz? " REGISTER_TYPES " f32"},
};

FAMILY(compare_family, "Comparison and selection", rows);
