// Logic, shifts and bit fields, a lane at a time.
#include "engine/decoder.h"

static unsigned size_of(const struct op *op)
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
    return lane->a ? (uint64_t)__builtin_clzll(lane->a) - (64 - size_of(op)) : size_of(op);
}

static uint64_t find_highest(const struct op *op, struct lane *lane)
{
    uint64_t value = extend(op->type, lane->a);
    value = ptx_type_is_signed(op->type) && (int64_t)value < 0 ? ~value : value;
    if (!value)
        return UINT32_MAX;
    unsigned position = 63 - (unsigned)__builtin_clzll(value);
    return op->mode & MODE_SHIFT_AMOUNT ? size_of(op) - 1 - position : position;
}

static uint64_t reverse(const struct op *op, struct lane *lane)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < size_of(op); i++)
        reversed = reversed << 1 | (lane->a >> i & 1);
    return reversed;
}

static uint64_t find_nth(const struct op *op, struct lane *lane)
{
    int64_t offset = (int32_t)lane->c, left = offset < 0 ? -offset : offset;
    if (!offset)
        return lane->b < 32 && lane->a >> lane->b & 1 ? lane->b : UINT32_MAX;
    for (uint64_t position = lane->b; position<32; position += offset> 0 ? 1 : UINT64_MAX)
        if (lane->a >> position & 1 && --left == 0)
            return position;
    return UINT32_MAX;
}

// The hardware reads a byte of a 32-bit field's position and length, and all of a 64-bit one's.
static unsigned field_argument(const struct op *op, uint64_t value)
{
    return (unsigned)(size_of(op) == 32 ? value & 0xff : MIN(value, 0xff));
}

static uint64_t extract_field(const struct op *op, struct lane *lane)
{
    unsigned position = field_argument(op, lane->b), length = field_argument(op, lane->c);
    uint64_t shifted = shift_right(op, &(struct lane){.a = lane->a, .b = position});
    return ptx_type_is_signed(op->type) && length ? (uint64_t)sign_extend(shifted, length) : low_bits(shifted, length);
}

static uint64_t insert_field(const struct op *op, struct lane *lane)
{
    unsigned position = field_argument(op, lane->c), length = field_argument(op, lane->d);
    if (position >= 64)
        return lane->b;
    uint64_t mask = low_bits(UINT64_MAX, length) << position;
    return (lane->b & ~mask) | (lane->a << position & mask);
}

static unsigned bit_count(const struct op *op, uint64_t count)
{
    return (unsigned)(op->mode & MODE_CLAMP ? MIN(count, 32) : count & 31);
}

static uint64_t extend_field(const struct op *op, struct lane *lane)
{
    unsigned length = bit_count(op, lane->b);
    return ptx_type_is_signed(op->type) && length ? (uint64_t)sign_extend(lane->a, length) : low_bits(lane->a, length);
}

static uint64_t field_mask(const struct op *op, struct lane *lane)
{
    return low_bits(UINT64_MAX, bit_count(op, lane->b)) << bit_count(op, lane->a);
}

static uint64_t funnel_shift(const struct op *op, struct lane *lane)
{
    uint64_t both = lane->b << 32 | lane->a;
    return op->variant ? both >> bit_count(op, lane->c) : both << bit_count(op, lane->c) >> 32;
}

static uint64_t look_up(const struct op *op, struct lane *lane)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 8; i++)
        if (lane->d >> i & 1)
            result |= (i & 4 ? lane->a : ~lane->a) & (i & 2 ? lane->b : ~lane->b) & (i & 1 ? lane->c : ~lane->c);
    return result;
}

static uint64_t permute(const struct op *op, struct lane *lane)
{
    static const uint16_t mode_selectors[6][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                                  {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                                  {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    uint64_t selectors = op->variant ? mode_selectors[op->variant - 1][lane->c & 3] : lane->c;
    uint64_t both = lane->b << 32 | lane->a, result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = both >> (selectors & 7) * 8 & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
    }
    return result;
}

// In a shape, 't' is an operand of the instruction's type and 'w' one of 32 bits. The result comes first.
// clang-format off
#define BIT_OPERATIONS(X) \
    X(and,   bit_and,       "ttt",   "") \
    X(or,    bit_or,        "ttt",   "") \
    X(xor,   bit_xor,       "ttt",   "") \
    X(not,   bit_not,       "tt",    "") \
    X(cnot,  logical_not,   "tt",    "") \
    X(lop3,  look_up,       "ttttw", "") \
    X(shl,   shift_left,    "ttw",   "") \
    X(shr,   shift_right,   "ttw",   "") \
    X(shf,   funnel_shift,  "tttw",  "l|r") \
    X(popc,  population,    "wt",    "") \
    X(clz,   leading_zeros, "wt",    "") \
    X(bfind, find_highest,  "wt",    "") \
    X(brev,  reverse,       "tt",    "") \
    X(fns,   find_nth,      "wwww",  "") \
    X(bfe,   extract_field, "ttww",  "") \
    X(bfi,   insert_field,  "tttww", "") \
    X(szext, extend_field,  "ttw",   "") \
    X(bmsk,  field_mask,    "www",   "") \
    X(prmt,  permute,       "tttt",  "-|f4e|b4e|rc8|ecl|ecr|rc16")

#define NUMBER(name, scalar, shape, variants) BITS_##name,
#define DESCRIBE(name, scalar, shape, variants) {scalar, shape, variants},
#define LIST(name, scalar, shape, variants) {#name, decode_bits, BITS_##name},

enum { BIT_OPERATIONS(NUMBER) };

static const struct {
    scalar_fn *scalar;
    const char *shape, *variants;
} operations[] = {BIT_OPERATIONS(DESCRIBE)};
// clang-format on

static void decode_bits(struct decoder *decoder, int which)
{
    enum ptx_type types[5];
    size_t count = strlen(operations[which].shape);
    int variant = take_any(decoder, operations[which].variants);
    decoder->op.variant = (uint8_t)MAX(variant, 0);
    decoder->op.type = take_type(decoder);
    if (which == BITS_shf || which == BITS_szext || which == BITS_bmsk)
        decoder->op.mode |= take_any(decoder, "clamp|wrap") == 0 ? MODE_CLAMP : 0;
    if (which == BITS_bfind)
        take_flag(decoder, "shiftamt", MODE_SHIFT_AMOUNT);
    for (size_t i = 0; i < count; i++)
        types[i] = operations[which].shape[i] == 't' ? decoder->op.type : PTX_U32;
    emit_scalar(decoder, operations[which].scalar, types, count);
}

static const struct mnemonic mnemonics[] = {BIT_OPERATIONS(LIST)};

FAMILY(bits_family, "Logic and bit fields", mnemonics);
