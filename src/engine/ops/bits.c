// Logic, shifts and bit fields, a lane at a time.
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/families.h"
#include "engine/ops/pair_bit.h"

static unsigned type_bits(const struct op *op)
{
    return ptx_type_bits(op->type);
}

static uint64_t bit_and(const struct op *op, struct lane *lane)
{
    return lane->a & lane->b;
}

static uint64_t bit_or(const struct op *op, struct lane *lane)
{
    return lane->a | lane->b;
}

static uint64_t bit_xor(const struct op *op, struct lane *lane)
{
    return lane->a ^ lane->b;
}

static uint64_t bit_not(const struct op *op, struct lane *lane)
{
    return ~lane->a;
}

static uint64_t logical_not(const struct op *op, struct lane *lane)
{
    return !extend(op->type, lane->a);
}

static uint64_t shift_left(const struct op *op, struct lane *lane)
{
    return lane->b < 64 ? lane->a << lane->b : 0;
}

static uint64_t shift_right(const struct op *op, struct lane *lane)
{
    uint64_t value = extend(op->type, lane->a);
    if (ptx_type_is_signed(op->type))
        return (uint64_t)((int64_t)value >> MIN(lane->b, 63));
    return lane->b < 64 ? value >> lane->b : 0;
}

static uint64_t population(const struct op *op, struct lane *lane)
{
    return (uint64_t)__builtin_popcountll(lane->a);
}

static uint64_t leading_zeros(const struct op *op, struct lane *lane)
{
    return lane->a ? (uint64_t)__builtin_clzll(lane->a) - (64 - type_bits(op)) : type_bits(op);
}

// The highest bit that differs from the sign.
static uint64_t find_highest(const struct op *op, struct lane *lane)
{
    uint64_t value = extend(op->type, lane->a);
    if (ptx_type_is_signed(op->type) && (int64_t)value < 0)
        value = ~value;
    if (!value)
        return UINT32_MAX;

    unsigned position = 63 - (unsigned)__builtin_clzll(value);
    return op->math_mode & MODE_SHIFT_AMOUNT ? type_bits(op) - 1 - position : position;
}

static uint64_t reverse(const struct op *op, struct lane *lane)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < type_bits(op); i++)
        reversed = reversed << 1 | (lane->a >> i & 1);
    return reversed;
}

// The position of the cth set bit of a, counting up from bit b, or down if c is negative.
static uint64_t find_nth(const struct op *op, struct lane *lane)
{
    int64_t offset = (int32_t)lane->c;
    if (!offset)
        return lane->b < 32 && lane->a >> lane->b & 1 ? lane->b : UINT32_MAX;

    int64_t step = offset > 0 ? 1 : -1;
    int64_t left = labs(offset);
    for (uint64_t position = lane->b; position < 32; position += (uint64_t)step) {
        if (lane->a >> position & 1)
            left--;
        if (!left)
            return position;
    }
    return UINT32_MAX;
}

// The hardware reads a byte of a 32-bit field's position and length, and all of a 64-bit one's.
static unsigned field_argument(const struct op *op, uint64_t value)
{
    return (unsigned)(type_bits(op) == 32 ? value & 0xff : MIN(value, 0xff));
}

static uint64_t extract_field(const struct op *op, struct lane *lane)
{
    unsigned position = field_argument(op, lane->b);
    unsigned length = field_argument(op, lane->c);
    uint64_t shifted = shift_right(op, &(struct lane){.a = lane->a, .b = position});
    return length ? extend_bits(shifted, length, ptx_type_is_signed(op->type)) : 0;
}

static uint64_t insert_field(const struct op *op, struct lane *lane)
{
    unsigned position = field_argument(op, lane->c);
    unsigned length = field_argument(op, lane->d);
    if (position >= 64)
        return lane->b;
    uint64_t mask = low_bits(UINT64_MAX, length) << position;
    return (lane->b & ~mask) | (lane->a << position & mask);
}

static unsigned bit_count(const struct op *op, uint64_t count)
{
    return (unsigned)(op->math_mode & MODE_CLAMP ? MIN(count, 32) : count & 31);
}

static uint64_t extend_field(const struct op *op, struct lane *lane)
{
    unsigned length = bit_count(op, lane->b);
    return length ? extend_bits(lane->a, length, ptx_type_is_signed(op->type)) : 0;
}

static uint64_t field_mask(const struct op *op, struct lane *lane)
{
    return low_bits(UINT64_MAX, bit_count(op, lane->b)) << bit_count(op, lane->a);
}

enum funnel_direction { FUNNEL_LEFT, FUNNEL_RIGHT };

static uint64_t funnel_shift(const struct op *op, struct lane *lane)
{
    uint64_t both = lane->b << 32 | lane->a;
    unsigned count = bit_count(op, lane->c);
    return op->operation == FUNNEL_RIGHT ? both >> count : both << count >> 32;
}

// Bit i of the op's `operation` is the result where the bits of a, b and c spell i.
static uint64_t apply_truth_table(const struct op *op, struct lane *lane)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 8; i++) {
        uint64_t a = i & 4 ? lane->a : ~lane->a;
        uint64_t b = i & 2 ? lane->b : ~lane->b;
        uint64_t c = i & 1 ? lane->c : ~lane->c;
        if (op->operation >> i & 1)
            result |= a & b & c;
    }
    return result;
}

// The second result says whether the first is not zero, combined with the predicate d.
static uint64_t apply_truth_table_and(const struct op *op, struct lane *lane)
{
    uint32_t result = (uint32_t)apply_truth_table(op, lane);
    lane->more[0] = result && lane->d;
    return result;
}

static uint64_t apply_truth_table_or(const struct op *op, struct lane *lane)
{
    uint32_t result = (uint32_t)apply_truth_table(op, lane);
    lane->more[0] = result || lane->d;
    return result;
}

static void decode_truth_table(struct decoder *decoder, int unused)
{
    static scalar_fn *const with_predicate[] = {apply_truth_table_and, apply_truth_table_or};
    int combination = take_any(decoder, "and|or");
    decoder->op.type = take_type(decoder);

    const struct ptx_operand *table = operand_at(decoder, 4);
    if (table->kind != PTX_OPERAND_INTEGER)
        refuse(decoder, "its table is not a constant");
    decoder->op.operation = (uint8_t)table->value;
    if (combination < 0) {
        EMIT_SCALAR(decoder, apply_truth_table, PTX_B32, PTX_B32, PTX_B32, PTX_B32);
        return;
    }

    add_result_pair(decoder, operand_at(decoder, 0), PTX_B32);
    for (unsigned i = 1; i <= 3; i++)
        add_source(decoder, operand_at(decoder, i), PTX_B32);
    add_source(decoder, operand_at(decoder, 5), PTX_PRED);
    emit_lanewise(decoder, with_predicate[combination]);
}

// Each hexadecimal digit of the selectors picks one of the eight bytes of b and a, or with its top bit that byte's
// sign. The op's `operation` is zero if c holds the selectors, and otherwise a mode, from one, in which c picks a
// preset.
static uint64_t permute(const struct op *op, struct lane *lane)
{
    static const uint16_t presets[6][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                           {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                           {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    uint64_t selectors = op->operation ? presets[op->operation - 1][lane->c & 3] : lane->c;
    uint64_t both = lane->b << 32 | lane->a;

    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint64_t selector = selectors >> i * 4;
        uint64_t byte = both >> (selector & 7) * 8 & 0xff;
        if (selector & 8)
            byte = byte & 0x80 ? 0xff : 0;
        result |= byte << i * 8;
    }
    return result;
}

// In a shape, 't' is an operand of the instruction's type and 'w' one of 32 bits. The result comes first.
// The next column lists the modifiers that choose the op's `operation`, and the last one has the forms.
// clang-format off
#define PERMUTATIONS "f4e|b4e|rc8|ecl|ecr|rc16"
#define BIT_OPERATIONS(X) \
    X(AND,   bit_and,       "ttt",   "",                "pred|" BIT_TYPES) \
    X(OR,    bit_or,        "ttt",   "",                "pred|" BIT_TYPES) \
    X(XOR,   bit_xor,       "ttt",   "",                "pred|" BIT_TYPES) \
    X(NOT,   bit_not,       "tt",    "",                "pred|" BIT_TYPES) \
    X(CNOT,  logical_not,   "tt",    "",                BIT_TYPES) \
    X(SHL,   shift_left,    "ttw",   "",                BIT_TYPES) \
    X(SHR,   shift_right,   "ttw",   "",                BIT_TYPES "|" INTEGER_TYPES) \
    X(SHF,   funnel_shift,  "tttw",  "l|r",             "l|r clamp|wrap b32") \
    X(POPC,  population,    "wt",    "",                "b32|b64") \
    X(CLZ,   leading_zeros, "wt",    "",                "b32|b64") \
    X(BFIND, find_highest,  "wt",    "",                "shiftamt? u32|s32|u64|s64") \
    X(BREV,  reverse,       "tt",    "",                "b32|b64") \
    X(FNS,   find_nth,      "wwww",  "",                "b32") \
    X(BFE,   extract_field, "ttww",  "",                "u32|s32|u64|s64") \
    X(BFI,   insert_field,  "tttww", "",                "b32|b64") \
    X(SZEXT, extend_field,  "ttw",   "",                "clamp|wrap u32|s32") \
    X(BMSK,  field_mask,    "www",   "",                "clamp|wrap b32") \
    X(PRMT,  permute,       "tttt",  "-|" PERMUTATIONS, PERMUTATIONS "? b32")

#define NUMBER(name, scalar, shape, choices, forms) BITS_##name,
#define DESCRIBE(name, scalar, shape, choices, forms) {scalar, shape, choices},
#define LIST(name, scalar, shape, choices, forms) {PTX_##name, decode_bits, BITS_##name, forms},

enum { BIT_OPERATIONS(NUMBER) };

static const struct {
    scalar_fn *scalar;
    const char *shape, *choices;
} operations[] = {BIT_OPERATIONS(DESCRIBE)};
// clang-format on

static void decode_bits(struct decoder *decoder, int which)
{
    decoder->op.operation = take_or_first(decoder, operations[which].choices);
    decoder->op.type = take_type(decoder);
    take_clamp(decoder);
    take_flag(decoder, "shiftamt", MODE_SHIFT_AMOUNT);
    if (which == BITS_OR || which == BITS_XOR)
        watch_pair_bit(decoder);

    enum ptx_type types[5];
    size_t count = strlen(operations[which].shape);
    for (size_t i = 0; i < count; i++)
        types[i] = operations[which].shape[i] == 't' ? decoder->op.type : PTX_U32;
    emit_scalar(decoder, operations[which].scalar, types, count);
}

static const struct decoder_row rows[] = {{PTX_LOP3, decode_truth_table, .forms = "and|or? b32"}, BIT_OPERATIONS(LIST)};

FAMILY(bits_family, "Logic and bit fields", rows);
