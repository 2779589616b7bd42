// The scalar video instructions: an operation on parts of two words, and then a sum or a merge with a third.
#include "base/text.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/families.h"
#include "engine/ops/video.h"

enum scalar_video_operation { ADD, SUB, DIFFERENCE, MINIMUM, MAXIMUM, SHIFT_LEFT, SHIFT_RIGHT, COMPARE, MULTIPLY_ADD };

// What a selector names: the whole word, one of four bytes, or one of two halves.
enum word_part { WHOLE, BYTE_0, HALF_0 = BYTE_0 + 4 };
enum { OPERAND_D, OPERAND_A, OPERAND_B, OPERAND_C };

// An op's `video_details`.
union scalar_video_details {
    uint64_t bits;
    struct {
        uint8_t parts[3]; // Of d, a and b.
        uint8_t comparison;
        uint8_t scale; // How far vmad shifts its sum to the right.
        bool accumulates : 1, b_signed : 1, plus_one : 1, negates_product : 1, negates_addend : 1;
    };
};

static unsigned part_bits(enum word_part part)
{
    if (part == WHOLE)
        return 32;
    return part < HALF_0 ? 8 : 16;
}

static unsigned part_shift(enum word_part part)
{
    if (part == WHOLE)
        return 0;
    return part < HALF_0 ? (part - BYTE_0) * 8 : (part - HALF_0) * 16;
}

static int64_t part_of(uint64_t word, enum word_part part, bool is_signed)
{
    return (int64_t)extend_bits(word >> part_shift(part), part_bits(part), is_signed);
}

static int64_t apply(const struct op *op, int64_t a, int64_t b)
{
    unsigned count = (unsigned)(op->math_mode & MODE_CLAMP ? MIN((uint64_t)b, 32) : (uint64_t)b % 32);
    switch (op->operation) {
    case ADD:
        return a + b;
    case SUB:
        return a - b;
    case DIFFERENCE:
        return labs(a - b);
    case MINIMUM:
        return MIN(a, b);
    case MAXIMUM:
        return MAX(a, b);
    case SHIFT_LEFT: // The intermediate result has 34 bits.
        return sign_extend((uint64_t)a << count, 34);
    case SHIFT_RIGHT:
        return a >> count;
    default:
        return video_compare((union scalar_video_details){op->video_details}.comparison, a, b);
    }
}

// This follows a GPU, which takes every whole word as signed, although the PTX ISA does not.
static uint64_t multiply_add(const struct op *op, int64_t a, int64_t b, uint64_t c)
{
    union scalar_video_details details = {op->video_details};
    int64_t product = (int64_t)(int32_t)a * (int32_t)b;
    int64_t addend = (int32_t)c;
    if (details.negates_product)
        product = -product;
    if (details.negates_addend)
        addend = -addend;

    bool is_signed =
        ptx_type_is_signed(op->source_type) || details.b_signed || details.negates_product || details.negates_addend;
    int64_t sum = product + addend + (details.plus_one ? 1 : 0);
    int64_t scaled = is_signed ? sum >> details.scale : (int64_t)((uint64_t)sum >> details.scale);
    return (uint64_t)(op->math_mode & MODE_SATURATE ? saturate_bits(scaled, 32, is_signed) : scaled);
}

static uint64_t compute(const struct op *op, struct lane *lane)
{
    union scalar_video_details details = {op->video_details};
    int64_t a = part_of(lane->a, details.parts[OPERAND_A], ptx_type_is_signed(op->source_type));
    int64_t b = part_of(lane->b, details.parts[OPERAND_B], details.b_signed);
    if (op->operation == MULTIPLY_ADD)
        return multiply_add(op, a, b, lane->c);

    unsigned bits = part_bits(details.parts[OPERAND_D]);
    int64_t value = apply(op, a, b);
    if (op->math_mode & MODE_SATURATE)
        value = (int64_t)saturate_bits(value, bits, ptx_type_is_signed(op->type));
    if (details.accumulates)
        value += (int64_t)lane->c;

    unsigned shift = part_shift(details.parts[OPERAND_D]);
    uint64_t mask = low_bits(UINT64_MAX, bits) << shift;
    return (lane->c & ~mask) | ((uint64_t)value << shift & mask);
}

// Removes a selector such as .b1 from the operand, and gives the part that it names.
static enum word_part take_selector(struct ptx_operand *operand)
{
    if (operand->kind != PTX_OPERAND_REGISTER || !operand->name)
        return WHOLE;

    int index = word_index("b0|b1|b2|b3|h0|h1", operand->name, strlen(operand->name));
    if (index < 0)
        return WHOLE;
    operand->name = NULL;
    return (enum word_part)(BYTE_0 + index);
}

static void add_operands(struct decoder *decoder, union scalar_video_details *details)
{
    struct ptx_operand result = *operand_at(decoder, OPERAND_D);
    details->parts[OPERAND_D] = take_selector(&result);
    add_result(decoder, &result, PTX_B32);

    unsigned last = decoder->instruction->operand_count > OPERAND_C ? OPERAND_C : OPERAND_B;
    for (unsigned i = OPERAND_A; i <= last; i++) {
        struct ptx_operand source = *operand_at(decoder, i);
        if (i != OPERAND_C)
            details->parts[i] = take_selector(&source);

        if (source.negated && decoder->op.operation == MULTIPLY_ADD) {
            if (i == OPERAND_C)
                details->negates_addend = true;
            else
                details->negates_product = !details->negates_product;
            source.negated = false;
        }
        add_source(decoder, &source, PTX_B32);
    }
}

static bool gpu_departs_from_isa(const struct op *op, enum word_part destination)
{
    if (!(op->math_mode & MODE_SATURATE))
        return destination >= HALF_0;

    bool adds = op->operation == ADD || op->operation == SUB || op->operation == DIFFERENCE;
    return destination != WHOLE || (adds && !ptx_type_is_signed(op->type));
}

static void decode_video(struct decoder *decoder, int operation)
{
    union scalar_video_details details = {0};
    decoder->op.operation = (uint8_t)operation;
    decoder->op.type = operation == COMPARE ? PTX_U32 : take_type(decoder);
    decoder->op.source_type = take_type(decoder);
    details.b_signed = ptx_type_is_signed(take_type(decoder));
    take_flag(decoder, "sat", MODE_SATURATE);

    if (operation == MULTIPLY_ADD) {
        static const uint8_t scales[] = {7, 15};
        int scale = take_any(decoder, "shr7|shr15");
        details.scale = scale < 0 ? 0 : scales[scale];
        details.plus_one = take(decoder, "po");
    } else {
        details.comparison = take_video_comparison(decoder);
        details.accumulates = take(decoder, "add");
        take_clamp(decoder);
    }

    add_operands(decoder, &details);
    if (take(decoder, "min|max") || gpu_departs_from_isa(&decoder->op, details.parts[OPERAND_D]))
        refuse(decoder, "a GPU's results for this form differ from the PTX ISA's, and are not modelled");
    decoder->op.video_details = details.bits;
    emit_lanewise(decoder, compute);
}

#define ARITHMETIC_FORMS VIDEO_TYPE VIDEO_TYPE VIDEO_TYPE "sat? add|min|max?"
#define SHIFT_FORMS VIDEO_TYPE VIDEO_TYPE "u32 sat? clamp|wrap add|min|max?"

static const struct decoder_row rows[] = {
    {PTX_VADD, decode_video, ADD, ARITHMETIC_FORMS},
    {PTX_VSUB, decode_video, SUB, ARITHMETIC_FORMS},
    {PTX_VABSDIFF, decode_video, DIFFERENCE, ARITHMETIC_FORMS},
    {PTX_VMIN, decode_video, MINIMUM, ARITHMETIC_FORMS},
    {PTX_VMAX, decode_video, MAXIMUM, ARITHMETIC_FORMS},
    {PTX_VSHL, decode_video, SHIFT_LEFT, SHIFT_FORMS},
    {PTX_VSHR, decode_video, SHIFT_RIGHT, SHIFT_FORMS},
    {PTX_VMAD, decode_video, MULTIPLY_ADD, VIDEO_TYPE VIDEO_TYPE VIDEO_TYPE "po? sat? shr7|shr15?"},
    {PTX_VSET, decode_video, COMPARE, VIDEO_TYPE VIDEO_TYPE VIDEO_COMPARISONS " add|min|max?"},
};

FAMILY(video_scalar_family, "Video (scalar forms)", rows);
