// Comparison and selection, a lane at a time.
#include <math.h>

#include "engine/decoder.h"

// A comparison is the set of orderings that satisfy it.
enum ordering { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum combination { COMBINE_AND, COMBINE_OR, COMBINE_XOR, COMBINE_NOTHING };

static enum ordering order(enum ptx_type type, uint64_t a, uint64_t b, uint32_t mode)
{
    if (ptx_type_is_float(type)) {
        double x = float_decode(type, a, mode), y = float_decode(type, b, mode);
        return isunordered(x, y) ? UNORDERED : x < y ? LESS : x == y ? EQUAL : GREATER;
    }
    uint64_t bias = (uint64_t)ptx_type_is_signed(type) << 63, x = extend(type, a) ^ bias, y = extend(type, b) ^ bias;
    return x < y ? LESS : x == y ? EQUAL : GREATER;
}

static bool holds(const struct op *op, const struct lane *lane, unsigned shift)
{
    return order(element_type(op->source_type), lane->a >> shift, lane->b >> shift, op->mode) & op->variant;
}

static bool combine(const struct op *op, bool value, bool other)
{
    const bool results[] = {value && other, value || other, value != other, value};
    return results[op->immediate];
}

static bool is_paired(const struct op *op)
{
    return element_type(op->source_type) != op->source_type;
}

static uint64_t set_predicate(const struct op *op, struct lane *lane)
{
    bool first = holds(op, lane, 0);
    lane->more[0] = combine(op, is_paired(op) ? holds(op, lane, 16) : !first, lane->c);
    return combine(op, first, lane->c);
}

static uint64_t set_value(const struct op *op, struct lane *lane)
{
    uint64_t yes = ptx_type_is_float(op->type) ? float_encode(element_type(op->type), 1, 0) : UINT32_MAX;
    uint64_t first = combine(op, holds(op, lane, 0), lane->c) ? yes : 0;
    return is_paired(op) ? low_bits(first, 16) | (combine(op, holds(op, lane, 16), lane->c) ? yes << 16 : 0) : first;
}

static void decode_comparison(struct decoder *decoder, int sets_value)
{
    int index = take_any(decoder, "lt|eq|le|gt|ne|ge|num|nan|ltu|equ|leu|gtu|neu|geu|lo|ls|hi|hs");
    static const uint8_t unsigned_forms[] = {LESS, LESS | EQUAL, GREATER, GREATER | EQUAL};
    if (index < 0)
        refuse(decoder, "it names no comparison");
    decoder->op.variant = index >= 14 ? unsigned_forms[index - 14] : (uint8_t)(index + 1);
    int combination = take_any(decoder, "and|or|xor");
    decoder->op.immediate = combination < 0 ? COMBINE_NOTHING : combination;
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
    return order(op->source_type, lane->c, 0, op->mode) & (EQUAL | GREATER) ? lane->a : lane->b;
}

static void decode_selection(struct decoder *decoder, int by_sign)
{
    enum ptx_type type = take_type(decoder);
    decoder->op.source_type = by_sign ? take_type(decoder) : PTX_PRED;
    if (by_sign)
        take_flag(decoder, "ftz", MODE_FTZ);
    EMIT_SCALAR(decoder, by_sign ? select_by_sign : select_by_predicate, type, type, type, decoder->op.source_type);
}

static const struct mnemonic mnemonics[] = {
    {"setp", decode_comparison, false},
    {"set", decode_comparison, true},
    {"selp", decode_selection, false},
    {"slct", decode_selection, true},
};

FAMILY(compare_family, "Comparison and selection", mnemonics);
