// The scalar video instructions: an operation on parts of two words, and then a sum or a merge with a third.
#include "base/text.h"
#include "engine/decoder.h"

enum operation { ADD, SUB, DIFFERENCE, MINIMUM, MAXIMUM, SHIFT_LEFT, SHIFT_RIGHT, COMPARE, MULTIPLY_ADD };

enum part { WHOLE, BYTE_0, HALF_0 = BYTE_0 + 4 };

// What does not fit the op's own fields, packed into its `immediate`.
union details {
    int64_t bits;
    struct {
        uint8_t parts[3]; // Of d, a and b.
        uint8_t comparison, scale;
        bool accumulates : 1, b_signed : 1, plus_one : 1, negates_product : 1, negates_addend : 1;
    };
};

static unsigned part_bits(enum part part)
{
    return part == WHOLE ? 32 : part < HALF_0 ? 8 : 16;
}

static unsigned part_shift(enum part part)
{
    return part == WHOLE ? 0 : part < HALF_0 ? (part - BYTE_0) * 8 : (part - HALF_0) * 16;
}

static int64_t part_of(uint64_t word, enum part part, bool is_signed)
{
    word >>= part_shift(part);
    return is_signed ? sign_extend(word, part_bits(part)) : (int64_t)low_bits(word, part_bits(part));
}

static int64_t saturate(int64_t value, unsigned bits, bool is_signed)
{
    int64_t most = (int64_t)low_bits(UINT64_MAX, bits - is_signed);
    return MAX(MIN(value, most), is_signed ? ~most : 0);
}

static int64_t apply(const struct op *op, int64_t a, int64_t b)
{
    unsigned count = (unsigned)(op->mode & MODE_CLAMP ? MIN((uint64_t)b, 32) : (uint64_t)b % 32);
    const bool comparisons[] = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
    const int64_t results[] = {a + b,       a - b,
                               labs(a - b), MIN(a, b),
                               MAX(a, b),   sign_extend((uint64_t)a << count, 34),
                               a >> count,  comparisons[(union details){op->immediate}.comparison]};
    return results[op->variant];
}

// As a GPU does it, which against the PTX ISA takes every whole word as signed.
static uint64_t multiply_add(const struct op *op, int64_t a, int64_t b, uint64_t c)
{
    union details details = {op->immediate};
    bool is_signed =
        ptx_type_is_signed(op->source_type) || details.b_signed || details.negates_product || details.negates_addend;
    int64_t product = (int64_t)(int32_t)a * (int32_t)b, addend = (int32_t)c;
    int64_t sum =
        (details.negates_product ? -product : product) + (details.negates_addend ? -addend : addend) + details.plus_one;
    sum = is_signed ? sum >> details.scale : (int64_t)((uint64_t)sum >> details.scale);
    return (uint64_t)(op->mode & MODE_SATURATE ? saturate(sum, 32, is_signed) : sum);
}

static uint64_t compute(const struct op *op, struct lane *lane)
{
    union details details = {op->immediate};
    int64_t a = part_of(lane->a, details.parts[1], ptx_type_is_signed(op->source_type)),
            b = part_of(lane->b, details.parts[2], details.b_signed);
    if (op->variant == MULTIPLY_ADD)
        return multiply_add(op, a, b, lane->c);
    unsigned bits = part_bits(details.parts[0]), shift = part_shift(details.parts[0]);
    int64_t value = apply(op, a, b);
    if (op->mode & MODE_SATURATE)
        value = saturate(value, bits, ptx_type_is_signed(op->type));
    value += details.accumulates ? (int64_t)lane->c : 0;
    uint64_t mask = low_bits(UINT64_MAX, bits) << shift;
    return (lane->c & ~mask) | ((uint64_t)value << shift & mask);
}

static void add_operands(struct decoder *decoder, union details *details)
{
    for (unsigned i = 0; i < (decoder->instruction->operand_count > 3 ? 4 : 3); i++) {
        struct ptx_operand plain = *operand_at(decoder, i);
        int part = i < 3 && plain.kind == PTX_OPERAND_REGISTER && plain.name
                       ? word_index("b0|b1|b2|b3|h0|h1", plain.name, strlen(plain.name))
                       : -1;
        if (part >= 0) {
            details->parts[i] = (uint8_t)(BYTE_0 + part);
            plain.name = NULL;
        }
        if (i && plain.negated && decoder->op.variant == MULTIPLY_ADD) {
            details->negates_product ^= i < 3;
            details->negates_addend = i == 3;
            plain.negated = false;
        }
        (i ? add_source : add_result)(decoder, &plain, PTX_B32);
    }
}

static void decode_video(struct decoder *decoder, int operation)
{
    union details details = {0};
    decoder->op.variant = (uint8_t)operation;
    decoder->op.type = operation == COMPARE ? PTX_U32 : take_type(decoder);
    decoder->op.source_type = take_type(decoder);
    details.b_signed = ptx_type_is_signed(take_type(decoder));
    take_flag(decoder, "sat", MODE_SATURATE);
    if (operation == MULTIPLY_ADD) {
        details.plus_one = take(decoder, "po");
        details.scale = (uint8_t[]){0, 7, 15}[take_any(decoder, "shr7|shr15") + 1];
    } else {
        int comparison = take_any(decoder, "eq|ne|lt|le|gt|ge");
        details.comparison = (uint8_t)MAX(comparison, 0);
        details.accumulates = take(decoder, "add");
        decoder->op.mode |= take_any(decoder, "clamp|wrap") == 0 ? MODE_CLAMP : 0;
    }
    add_operands(decoder, &details);
    bool saturates = decoder->op.mode & MODE_SATURATE;
    if (take(decoder, "min|max") || details.parts[0] >= (saturates ? BYTE_0 : HALF_0) ||
        (saturates && operation <= DIFFERENCE && !ptx_type_is_signed(decoder->op.type)))
        refuse(decoder, "a GPU's results for this form differ from the PTX ISA's, and are not modelled");
    decoder->op.immediate = details.bits;
    emit_lanewise(decoder, compute);
}

static const struct mnemonic mnemonics[] = {
    {"vadd", decode_video, ADD},         {"vsub", decode_video, SUB},          {"vabsdiff", decode_video, DIFFERENCE},
    {"vmin", decode_video, MINIMUM},     {"vmax", decode_video, MAXIMUM},      {"vshl", decode_video, SHIFT_LEFT},
    {"vshr", decode_video, SHIFT_RIGHT}, {"vmad", decode_video, MULTIPLY_ADD}, {"vset", decode_video, COMPARE},
};

FAMILY(scalar_video_family, "Video (scalar forms)", mnemonics);
