// The SIMD video instructions, on pairs of 16-bit values or on four bytes.
#include "engine/decoder.h"

enum operation { ADD, SUB, AVERAGE, DIFFERENCE, MINIMUM, MAXIMUM, COMPARE };
enum { FOUR_BYTES = 8, ACCUMULATES = MODE_CARRY_IN };

// What does not fit the op's own fields, packed into its `immediate`.
union selection {
    int64_t bits;
    struct {
        uint16_t sources[2]; // Four bits for each element: which part of a and b it is.
        uint8_t written, comparison;
        bool b_signed;
    };
};

static int64_t element_of(const struct lane *lane, unsigned index, unsigned bits, bool is_signed)
{
    uint64_t value = (lane->b << 32 | lane->a) >> (index * bits % 64);
    return is_signed ? sign_extend(value, bits) : (int64_t)low_bits(value, bits);
}

static int64_t apply(const struct op *op, int64_t a, int64_t b)
{
    switch (op->variant % FOUR_BYTES) {
    case ADD:
        return a + b;
    case SUB:
        return a - b;
    case AVERAGE:
        return (a + b + (a + b >= 0)) >> 1;
    case DIFFERENCE:
        return labs(a - b);
    case MINIMUM:
        return MIN(a, b);
    case MAXIMUM:
        return MAX(a, b);
    default:
        return (bool[]){a == b, a != b, (a < b), a <= b, (a > b), a >= b}[(union selection){op->immediate}.comparison];
    }
}

static uint64_t compute(const struct op *op, struct lane *lane)
{
    union selection selection = {op->immediate};
    unsigned bits = op->variant & FOUR_BYTES ? 8 : 16;
    bool is_signed = op->mode & MODE_SATURATE && ptx_type_is_signed(op->type);
    int64_t most = (int64_t)low_bits(UINT64_MAX, bits - is_signed), least = is_signed ? ~most : 0;
    bool a_signed = ptx_type_is_signed(op->source_type);
    uint64_t result = lane->c;
    EACH_LANE(i, selection.written) {
        int64_t value = apply(op, element_of(lane, selection.sources[0] >> i * 4 & 7, bits, a_signed),
                              element_of(lane, selection.sources[1] >> i * 4 & 7, bits, selection.b_signed));
        value = op->mode & MODE_SATURATE ? MAX(MIN(value, most), least) : value;
        uint64_t mask = low_bits(UINT64_MAX, bits) << i * bits;
        result =
            op->mode & ACCUMULATES ? result + (uint64_t)value : (result & ~mask) | ((uint64_t)value << i * bits & mask);
    }
    return result;
}

// Gives the operand without its selector, whose digits go to `digits` as hexadecimal ones.
static struct ptx_operand without_selector(const struct ptx_operand *operand, unsigned *digits)
{
    struct ptx_operand plain = *operand;
    if (operand->kind == PTX_OPERAND_REGISTER && operand->name) {
        *digits = (unsigned)strtoul(operand->name + 1, NULL, 16);
        plain.name = NULL;
    }
    return plain;
}

static void decode_video(struct decoder *decoder, int which)
{
    bool compares = which % FOUR_BYTES == COMPARE, bytes = which & FOUR_BYTES;
    union selection selection = {0};
    decoder->op.variant = (uint8_t)which;
    decoder->op.type = compares ? PTX_U32 : take_type(decoder);
    decoder->op.source_type = take_type(decoder);
    selection.b_signed = ptx_type_is_signed(take_type(decoder));
    int comparison = compares ? take_any(decoder, "eq|ne|lt|le|gt|ge") : 0;
    selection.comparison = (uint8_t)MAX(comparison, 0);
    take_flag(decoder, "sat", MODE_SATURATE);
    take_flag(decoder, "add", ACCUMULATES);
    unsigned digits[3] = {bytes ? 0x3210 : 0x10, bytes ? 0x3210 : 0x10, bytes ? 0x7654 : 0x32};
    for (unsigned i = 0; i < 3; i++) {
        struct ptx_operand plain = without_selector(operand_at(decoder, i), &digits[i]);
        (i ? add_source : add_result)(decoder, &plain, PTX_B32);
    }
    add_source(decoder, operand_at(decoder, 3), PTX_B32);
    do
        selection.written |= (uint8_t)(1U << (digits[0] & (bytes ? 3 : 1)));
    while (digits[0] >>= 4);
    selection.sources[0] = (uint16_t)digits[1];
    selection.sources[1] = (uint16_t)digits[2];
    decoder->op.immediate = selection.bits;
    emit_lanewise(decoder, compute);
}

#define BOTH_WIDTHS(name, operation) \
    {name "2", decode_video, operation}, \
    { \
        name "4", decode_video, (operation) | FOUR_BYTES \
    }

static const struct mnemonic mnemonics[] = {
    BOTH_WIDTHS("vadd", ADD),      BOTH_WIDTHS("vsub", SUB),
    BOTH_WIDTHS("vavrg", AVERAGE), BOTH_WIDTHS("vabsdiff", DIFFERENCE),
    BOTH_WIDTHS("vmin", MINIMUM),  BOTH_WIDTHS("vmax", MAXIMUM),
    BOTH_WIDTHS("vset", COMPARE),
};

FAMILY(video_family, "Video (SIMD forms)", mnemonics);
