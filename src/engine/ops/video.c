// The SIMD video instructions, on pairs of 16-bit values or on four bytes.
#include "engine/ops/video.h"

#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/families.h"

enum video_operation { ADD, SUB, AVERAGE, DIFFERENCE, MINIMUM, MAXIMUM, COMPARE };

// An op's `video_details`.
union simd_video_details {
    uint64_t bits;
    struct {
        uint16_t selectors[2]; // For a and b, a hexadecimal digit for each element: which part of the two words it is.
        uint8_t written;       // A bit for each element that the result takes.
        uint8_t comparison;
        uint8_t element_bits;
        bool b_signed : 1, accumulates : 1;
    };
};

static int64_t element_of(const struct lane *lane, uint16_t selectors, unsigned nth, unsigned bits, bool is_signed)
{
    unsigned part = selectors >> nth * 4 & 7;
    return (int64_t)extend_bits((lane->b << 32 | lane->a) >> (part * bits % 64), bits, is_signed);
}

static int64_t apply(const struct op *op, int64_t a, int64_t b)
{
    switch (op->operation) {
    case ADD:
        return a + b;
    case SUB:
        return a - b;
    case AVERAGE: // A half rounds away from zero.
        return (a + b >= 0 ? a + b + 1 : a + b) >> 1;
    case DIFFERENCE:
        return labs(a - b);
    case MINIMUM:
        return MIN(a, b);
    case MAXIMUM:
        return MAX(a, b);
    default:
        return video_compare((union simd_video_details){op->video_details}.comparison, a, b);
    }
}

// Each element is added to c, or else replaces its part of c.
static uint64_t compute(const struct op *op, struct lane *lane)
{
    union simd_video_details details = {op->video_details};
    unsigned bits = details.element_bits;
    uint64_t result = lane->c;
    EACH_LANE(nth, details.written) {
        int64_t a = element_of(lane, details.selectors[0], nth, bits, ptx_type_is_signed(op->source_type));
        int64_t b = element_of(lane, details.selectors[1], nth, bits, details.b_signed);
        int64_t value = apply(op, a, b);
        if (op->math_mode & MODE_SATURATE)
            value = (int64_t)saturate_bits(value, bits, ptx_type_is_signed(op->type));

        uint64_t mask = low_bits(UINT64_MAX, bits) << nth * bits;
        if (details.accumulates)
            result += (uint64_t)value;
        else
            result = (result & ~mask) | ((uint64_t)value << nth * bits & mask);
    }
    return result;
}

// Gives an operand without its selector, such as .b3210. If it has one, `digits` gets that as a hexadecimal number.
static struct ptx_operand split_selector(const struct ptx_operand *operand, unsigned *digits)
{
    struct ptx_operand plain = *operand;
    if (operand->kind == PTX_OPERAND_REGISTER && operand->name) {
        *digits = (unsigned)strtoul(operand->name + 1, NULL, 16);
        plain.name = NULL;
    }
    return plain;
}

static void add_operands(struct decoder *decoder, union simd_video_details *details)
{
    bool on_bytes = details->element_bits == 8;
    unsigned written = on_bytes ? 0x3210 : 0x10;
    struct ptx_operand result = split_selector(operand_at(decoder, 0), &written);
    add_result(decoder, &result, PTX_B32);

    unsigned element_count = 32 / details->element_bits;
    do {
        details->written |= (uint8_t)(1U << written % element_count);
        written >>= 4;
    } while (written);

    unsigned selectors[2] = {on_bytes ? 0x3210 : 0x10, on_bytes ? 0x7654 : 0x32};
    for (unsigned i = 0; i < 2; i++) {
        struct ptx_operand source = split_selector(operand_at(decoder, 1 + i), &selectors[i]);
        add_source(decoder, &source, PTX_B32);
        details->selectors[i] = (uint16_t)selectors[i];
    }
    add_source(decoder, operand_at(decoder, 3), PTX_B32);
}

static void decode_video(struct decoder *decoder, enum video_operation operation, uint8_t element_bits)
{
    union simd_video_details details = {0};
    details.element_bits = element_bits;
    decoder->op.operation = operation;
    decoder->op.type = operation == COMPARE ? PTX_U32 : take_type(decoder);
    decoder->op.source_type = take_type(decoder);
    details.b_signed = ptx_type_is_signed(take_type(decoder));

    if (operation == COMPARE)
        details.comparison = take_video_comparison(decoder);
    take_flag(decoder, "sat", MODE_SATURATE);
    details.accumulates = take(decoder, "add");

    add_operands(decoder, &details);
    decoder->op.video_details = details.bits;
    emit_lanewise(decoder, compute);
}

static void decode_halves(struct decoder *decoder, int operation)
{
    decode_video(decoder, operation, 16);
}

static void decode_bytes(struct decoder *decoder, int operation)
{
    decode_video(decoder, operation, 8);
}

#define ARITHMETIC_FORMS VIDEO_TYPE VIDEO_TYPE VIDEO_TYPE "sat|add?"
#define COMPARISON_FORMS VIDEO_TYPE VIDEO_TYPE VIDEO_COMPARISONS " add?"

static const struct decoder_row rows[] = {
    {PTX_VADD2, decode_halves, ADD, ARITHMETIC_FORMS},
    {PTX_VADD4, decode_bytes, ADD, ARITHMETIC_FORMS},
    {PTX_VSUB2, decode_halves, SUB, ARITHMETIC_FORMS},
    {PTX_VSUB4, decode_bytes, SUB, ARITHMETIC_FORMS},
    {PTX_VAVRG2, decode_halves, AVERAGE, ARITHMETIC_FORMS},
    {PTX_VAVRG4, decode_bytes, AVERAGE, ARITHMETIC_FORMS},
    {PTX_VABSDIFF2, decode_halves, DIFFERENCE, ARITHMETIC_FORMS},
    {PTX_VABSDIFF4, decode_bytes, DIFFERENCE, ARITHMETIC_FORMS},
    {PTX_VMIN2, decode_halves, MINIMUM, ARITHMETIC_FORMS},
    {PTX_VMIN4, decode_bytes, MINIMUM, ARITHMETIC_FORMS},
    {PTX_VMAX2, decode_halves, MAXIMUM, ARITHMETIC_FORMS},
    {PTX_VMAX4, decode_bytes, MAXIMUM, ARITHMETIC_FORMS},
    {PTX_VSET2, decode_halves, COMPARE, COMPARISON_FORMS},
    {PTX_VSET4, decode_bytes, COMPARE, COMPARISON_FORMS},
};

FAMILY(video_family, "Video (SIMD forms)", rows);
