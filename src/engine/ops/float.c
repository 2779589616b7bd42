// Floating-point arithmetic, a lane at a time.
//
// Single and double precision use the processor's own operations under the op's rounding. The 16-bit formats are
// computed in double precision, rounded to odd, so that the final rounding is the only one that shows.
#include <math.h>

#include "engine/decoder.h"

enum operation { ADD, SUB, MUL, DIV, FMA, SQRT, RCP, RSQRT, SIN, COS, LG2, EX2, TANH, NEG, ABS, MINIMUM, MAXIMUM };

enum ptx_type element_type(enum ptx_type packed)
{
    switch (packed) {
    case PTX_F16X2:
    case PTX_BF16X2:
        return packed - 1;
    case PTX_E4M3X2:
    case PTX_E5M2X2:
        return packed - 2;
    default:
        return packed;
    }
}

static struct float_format format_of(enum ptx_type type)
{
    switch (type) {
    case PTX_F16:
        return FORMAT_F16;
    case PTX_BF16:
        return FORMAT_BF16;
    case PTX_TF32:
        return FORMAT_TF32;
    case PTX_E4M3:
        return FORMAT_E4M3;
    case PTX_E5M2:
        return FORMAT_E5M2;
    default:
        return FORMAT_F32;
    }
}

static uint64_t flush(struct float_format format, uint64_t bits, uint32_t mode)
{
    bool subnormal = !low_bits(bits >> format.fraction_bits, format.exponent_bits);
    return mode & MODE_FTZ && subnormal ? bits >> format.fraction_bits << format.fraction_bits : bits;
}

double float_decode(enum ptx_type type, uint64_t bits, uint32_t mode)
{
    if (type == PTX_F64)
        return double_from_bits(bits);
    if (type == PTX_F32)
        return float_from_bits(flush(FORMAT_F32, bits, mode));
    struct float_format format = format_of(type);
    return minifloat_decode((uint32_t)flush(format, type == PTX_TF32 ? bits >> 13 : bits, mode), format);
}

static double clamp(double value, uint32_t mode)
{
    if (mode & MODE_SATURATE)
        return value > 0 ? MIN(value, 1) : 0;
    return mode & MODE_RELU && value <= 0 ? 0 : value;
}

uint64_t float_encode(enum ptx_type type, double value, uint32_t mode)
{
    value = clamp(value, mode);
    if (type == PTX_F64)
        return double_bits(value);
    struct float_format format = format_of(type);
    // A result is flushed if it would be below the least normal number when rounded to full precision.
    if (mode & MODE_FTZ &&
        low_bits(minifloat_encode(2 * value, format, mode & MODE_ROUNDING, false) >> format.fraction_bits,
                 format.exponent_bits) < 2)
        value = copysign(0, value);
    uint64_t bits = minifloat_encode(value, format, mode & MODE_ROUNDING, mode & MODE_FINITE);
    return type == PTX_TF32 ? bits << 13 : bits;
}

static double sum_to_odd(double a, double b)
{
    double sum = a + b, b_part = sum - a, error = (a - (sum - b_part)) + (b - b_part);
    if (!isfinite(sum) || error == 0 || double_bits(sum) & 1)
        return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

static double pick(const struct op *op, enum operation operation, double a, double b)
{
    bool negative = !signbit(a) != !signbit(b);
    if (op->mode & MODE_XOR_SIGN) {
        a = fabs(a);
        b = fabs(b);
    }
    double picked;
    if (isnan(a) || isnan(b))
        picked = op->mode & MODE_NAN || isnan(a) == isnan(b) ? a + b : isnan(a) ? b : a;
    else
        picked = (a < b || (a == b && signbit(a))) == (operation == MINIMUM) ? a : b;
    return op->mode & MODE_XOR_SIGN && negative ? -picked : picked;
}

static double compute_double(const struct op *op, enum operation operation, double a, double b, double c)
{
    switch (operation) {
    case ADD:
        return a + b;
    case SUB:
        return a - b;
    case MUL:
        return a * b;
    case DIV:
        return a / b;
    case FMA:
        return fma(a, b, c);
    case SQRT:
        return sqrt(a);
    case RCP:
        return 1 / a;
    case RSQRT:
        return 1 / sqrt(a);
    case SIN:
        return sin(a);
    case COS:
        return cos(a);
    case LG2:
        return log2(a);
    case EX2:
        return exp2(a);
    case TANH:
        return tanh(a);
    case NEG:
        return -a;
    case ABS:
        return fabs(a);
    default:
        return pick(op, operation, a, b);
    }
}

// Rounding a double again is exact for one basic operation on floats, and in one direction for any.
static double compute_narrow(const struct op *op, enum operation operation, double a, double b, double c)
{
    if (operation == FMA && !(op->mode & MODE_HOST_ROUNDING))
        return sum_to_odd(a * b, c);
    if (operation == DIV && op->mode & MODE_APPROXIMATE && fabs(b) > 0x1p126)
        return a * copysign(0, b); // The approximate reciprocal of so large a number is zero.
    return compute_double(op, operation, a, b, c);
}

// The approximate double-precision functions with .ftz use and give only the upper word.
static uint64_t compute_upper_word(const struct op *op, enum operation operation, uint64_t bits)
{
    const struct float_format upper = {11, 20, false};
    double result = compute_double(op, operation, double_from_bits(flush(upper, bits >> 32, MODE_FTZ) << 32), 0, 0);
    return isnan(result) ? UINT64_C(0x7fffffff) << 32 : flush(upper, double_bits(result) >> 32, MODE_FTZ) << 32;
}

static uint64_t compute(const struct op *op, enum operation operation, const struct lane *lane)
{
    enum ptx_type type = element_type(op->type);
    if (type == PTX_F64 && op->mode & MODE_FTZ && op->mode & MODE_APPROXIMATE)
        return compute_upper_word(op, operation, lane->a);
    if (type == PTX_F64)
        return double_bits(compute_double(op, operation, double_from_bits(lane->a), double_from_bits(lane->b),
                                          double_from_bits(lane->c)));
    uint64_t result = 0;
    for (unsigned shift = 0; shift < ptx_type_bits(op->type); shift += ptx_type_bits(type)) {
        double value = compute_narrow(op, operation, float_decode(type, lane->a >> shift, op->mode),
                                      float_decode(type, lane->b >> shift, op->mode),
                                      float_decode(type, lane->c >> shift, op->mode));
        result |= float_encode(type, value, op->mode) << shift;
    }
    return result;
}

static uint64_t arithmetic(const struct op *op, struct lane *lane)
{
    return compute(op, op->variant, lane);
}

uint64_t float_add(const struct op *op, struct lane *lane)
{
    return compute(op, ADD, lane);
}

uint64_t float_minimum(const struct op *op, struct lane *lane)
{
    return compute(op, MINIMUM, lane);
}

uint64_t float_maximum(const struct op *op, struct lane *lane)
{
    return compute(op, MAXIMUM, lane);
}

static void decode_arithmetic(struct decoder *decoder, int operation)
{
    enum ptx_type type = decoder->op.type = take_type(decoder);
    decoder->op.variant = (uint8_t)operation;
    take_flag(decoder, "ftz", MODE_FTZ);
    if (operation <= RCP && take_rounding(decoder) && decoder->op.mode & MODE_ROUNDING)
        decoder->op.mode |= MODE_HOST_ROUNDING;
    if (decoder->op.mode & MODE_ROUNDING && ptx_type_bits(element_type(type)) < 32)
        refuse(decoder, "arithmetic on 16-bit floats rounds only to the nearest");
    if (operation <= FMA) {
        take_flag(decoder, "sat", MODE_SATURATE);
        take_flag(decoder, "relu", MODE_RELU);
    }
    if (operation >= DIV && operation <= TANH && !take(decoder, "full"))
        take_flag(decoder, "approx", MODE_APPROXIMATE);
    if (operation >= MINIMUM) {
        take_flag(decoder, "NaN", MODE_NAN);
        if (take(decoder, "xorsign"))
            take_flag(decoder, "abs", MODE_XOR_SIGN);
    }
    size_t sources = operation == FMA ? 3 : operation <= DIV || operation >= MINIMUM ? 2 : 1;
    emit_scalar(decoder, arithmetic, (enum ptx_type[]){type, type, type, type}, sources + 1);
}

static uint64_t copy_sign(const struct op *op, struct lane *lane)
{
    uint64_t sign = UINT64_C(1) << (ptx_type_bits(op->type) - 1);
    return (lane->a & sign) | (lane->b & ~sign);
}

static void decode_copy_sign(struct decoder *decoder, int unused)
{
    enum ptx_type type = decoder->op.type = take_type(decoder);
    EMIT_SCALAR(decoder, copy_sign, type, type, type);
}

static uint64_t test_property(const struct op *op, struct lane *lane)
{
    int class = op->type == PTX_F64 ? fpclassify(double_from_bits(lane->a)) : fpclassify(float_from_bits(lane->a));
    const bool properties[] = {
        class != FP_NAN && class != FP_INFINITE, class == FP_INFINITE, class != FP_NAN, class == FP_NAN,
        class == FP_NORMAL || class == FP_ZERO,  class == FP_SUBNORMAL};
    return properties[op->variant];
}

static void decode_test(struct decoder *decoder, int unused)
{
    int property = take_any(decoder, "finite|infinite|number|notanumber|normal|subnormal");
    decoder->op.variant = (uint8_t)MAX(property, 0);
    decoder->op.type = take_type(decoder);
    EMIT_SCALAR(decoder, test_property, PTX_PRED, decoder->op.type);
}

static const struct mnemonic mnemonics[] = {
    {"add", decode_arithmetic, ADD, FLOAT_TYPE},     {"sub", decode_arithmetic, SUB, FLOAT_TYPE},
    {"mul", decode_arithmetic, MUL, FLOAT_TYPE},     {"div", decode_arithmetic, DIV, FLOAT_TYPE},
    {"fma", decode_arithmetic, FMA, FLOAT_TYPE},     {"mad", decode_arithmetic, FMA, FLOAT_TYPE},
    {"sqrt", decode_arithmetic, SQRT, FLOAT_TYPE},   {"rcp", decode_arithmetic, RCP, FLOAT_TYPE},
    {"rsqrt", decode_arithmetic, RSQRT, FLOAT_TYPE}, {"sin", decode_arithmetic, SIN, FLOAT_TYPE},
    {"cos", decode_arithmetic, COS, FLOAT_TYPE},     {"lg2", decode_arithmetic, LG2, FLOAT_TYPE},
    {"ex2", decode_arithmetic, EX2, FLOAT_TYPE},     {"tanh", decode_arithmetic, TANH, FLOAT_TYPE},
    {"neg", decode_arithmetic, NEG, FLOAT_TYPE},     {"abs", decode_arithmetic, ABS, FLOAT_TYPE},
    {"min", decode_arithmetic, MINIMUM, FLOAT_TYPE}, {"max", decode_arithmetic, MAXIMUM, FLOAT_TYPE},
    {"copysign", decode_copy_sign, 0, FLOAT_TYPE},   {"testp", decode_test, 0, FLOAT_TYPE},
};

FAMILY(float_family, "Floating-point arithmetic", mnemonics);
