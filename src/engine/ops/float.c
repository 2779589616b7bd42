// Floating-point arithmetic, a lane at a time.
//
// Single and double precision use the processor's own operations under the op's rounding. The 16-bit formats are
// computed in double precision, rounded to odd, so that the final rounding is the only one that shows.
#include "engine/ops/float.h"

#include <math.h>

#include "engine/lowering/modifiers.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/families.h"

// The decoder tests ranges of these, so their order matters.
enum float_operation {
    ADD,
    SUB,
    MUL,
    DIV,
    FMA,
    SQRT,
    RCP,
    RSQRT,
    SIN,
    COS,
    LG2,
    EX2,
    TANH,
    NEG,
    ABS,
    MINIMUM,
    MAXIMUM
};

enum { TF32_SPARE_BITS = 13 }; // A .tf32 lies in the upper bits of a word, as an .f32 would.

enum ptx_type element_type(enum ptx_type type)
{
    switch (type) {
    case PTX_F16X2:
        return PTX_F16;
    case PTX_BF16X2:
        return PTX_BF16;
    case PTX_E4M3X2:
        return PTX_E4M3;
    case PTX_E5M2X2:
        return PTX_E5M2;
    default:
        return type;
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

// Under MODE_FTZ, turns a subnormal number into a zero of the same sign.
static uint64_t flush(struct float_format format, uint64_t bits, uint32_t math_mode)
{
    bool subnormal = !low_bits(bits >> format.fraction_bits, format.exponent_bits);
    return math_mode & MODE_FTZ && subnormal ? bits >> format.fraction_bits << format.fraction_bits : bits;
}

double float_decode(enum ptx_type type, uint64_t bits, uint32_t math_mode)
{
    if (type == PTX_F64)
        return double_from_bits(bits);
    if (type == PTX_F32)
        return float_from_bits(flush(FORMAT_F32, bits, math_mode));

    struct float_format format = format_of(type);
    return minifloat_decode((uint32_t)flush(format, type == PTX_TF32 ? bits >> TF32_SPARE_BITS : bits, math_mode),
                            format);
}

static double clamp(double value, uint32_t math_mode)
{
    if (math_mode & MODE_SATURATE)
        return value > 0 ? MIN(value, 1) : 0;
    return math_mode & MODE_RELU && value <= 0 ? 0 : value;
}

// A result is flushed if it would be below the least normal number when rounded to full precision. Doubling it first
// keeps that precision.
static bool is_flushed(double value, struct float_format format, enum rounding rounding)
{
    uint32_t doubled = minifloat_encode(2 * value, format, rounding, false);
    return low_bits(doubled >> format.fraction_bits, format.exponent_bits) < 2;
}

uint64_t float_encode(enum ptx_type type, double value, uint32_t math_mode)
{
    value = clamp(value, math_mode);
    if (type == PTX_F64)
        return double_bits(value);

    struct float_format format = format_of(type);
    if (math_mode & MODE_FTZ && is_flushed(value, format, math_mode & MODE_ROUNDING))
        value = copysign(0, value);
    uint64_t bits = minifloat_encode(value, format, math_mode & MODE_ROUNDING, math_mode & MODE_FINITE);
    return type == PTX_TF32 ? bits << TF32_SPARE_BITS : bits;
}

// The sum, with its lowest bit set if it is inexact, so that rounding it again gives what one rounding would have.
static double sum_to_odd(double a, double b)
{
    double sum = a + b;
    double b_part = sum - a;
    double error = (a - (sum - b_part)) + (b - b_part); // This is exact: it is Knuth's two-sum.
    if (!isfinite(sum) || error == 0 || double_bits(sum) & 1)
        return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

// A NaN loses to a number, unless the instruction has .NaN. Of two zeros, the negative one is the lesser.
static double pick_extreme(const struct op *op, enum float_operation operation, double a, double b)
{
    if (isnan(a) || isnan(b)) {
        if (op->math_mode & MODE_NAN || (isnan(a) && isnan(b)))
            return a + b;
        return isnan(a) ? b : a;
    }

    bool a_is_less = a < b || (a == b && signbit(a));
    return a_is_less == (operation == MINIMUM) ? a : b;
}

static double minimum_or_maximum(const struct op *op, enum float_operation operation, double a, double b)
{
    if (!(op->math_mode & MODE_XOR_SIGN))
        return pick_extreme(op, operation, a, b);

    bool signs_differ = !signbit(a) != !signbit(b);
    double magnitude = pick_extreme(op, operation, fabs(a), fabs(b));
    return signs_differ ? -magnitude : magnitude;
}

static double compute_double(const struct op *op, enum float_operation operation, double a, double b, double c)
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
        return minimum_or_maximum(op, operation, a, b);
    }
}

// Rounding a double again is exact for one basic operation on floats, and in one direction for any.
static double compute_narrow(const struct op *op, enum float_operation operation, double a, double b, double c)
{
    if (operation == FMA && !(op->math_mode & MODE_HOST_ROUNDING))
        return sum_to_odd(a * b, c);
    if (operation == DIV && op->math_mode & MODE_APPROXIMATE && fabs(b) > 0x1p126)
        return a * copysign(0, b); // The approximate reciprocal of so large a number is zero.
    return compute_double(op, operation, a, b, c);
}

// The approximate double-precision functions with .ftz use and give only the upper word.
static uint64_t compute_upper_word(const struct op *op, enum float_operation operation, uint64_t bits)
{
    const struct float_format upper = {11, 20, false};
    double result = compute_double(op, operation, double_from_bits(flush(upper, bits >> 32, MODE_FTZ) << 32), 0, 0);
    return isnan(result) ? UINT64_C(0x7fffffff) << 32 : flush(upper, double_bits(result) >> 32, MODE_FTZ) << 32;
}

static uint64_t compute(const struct op *op, enum float_operation operation, const struct lane *lane)
{
    enum ptx_type type = element_type(op->type);
    if (type == PTX_F64 && op->math_mode & MODE_FTZ && op->math_mode & MODE_APPROXIMATE)
        return compute_upper_word(op, operation, lane->a);
    if (type == PTX_F64)
        return double_bits(compute_double(op, operation, double_from_bits(lane->a), double_from_bits(lane->b),
                                          double_from_bits(lane->c)));

    uint64_t result = 0;
    for (unsigned shift = 0; shift < ptx_type_bits(op->type); shift += ptx_type_bits(type)) {
        double value = compute_narrow(op, operation, float_decode(type, lane->a >> shift, op->math_mode),
                                      float_decode(type, lane->b >> shift, op->math_mode),
                                      float_decode(type, lane->c >> shift, op->math_mode));
        result |= float_encode(type, value, op->math_mode) << shift;
    }
    return result;
}

static uint64_t arithmetic(const struct op *op, struct lane *lane)
{
    return compute(op, op->operation, lane);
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

static unsigned source_count_of(enum float_operation operation)
{
    if (operation == FMA)
        return 3;
    return operation <= DIV || operation >= MINIMUM ? 2 : 1;
}

static void decode_arithmetic(struct decoder *decoder, int operation)
{
    enum ptx_type type = take_type(decoder);
    decoder->op.type = type;
    decoder->op.operation = (uint8_t)operation;
    take_flag(decoder, "ftz", MODE_FTZ);

    if (operation <= RCP)
        take_rounding(decoder);
    if ((decoder->op.math_mode & MODE_ROUNDING) != ROUND_NEAREST) {
        decoder->op.math_mode |= MODE_HOST_ROUNDING;
        if (ptx_type_bits(element_type(type)) < 32)
            refuse(decoder, "arithmetic on 16-bit floats rounds only to the nearest");
    }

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

    emit_scalar(decoder, arithmetic, (enum ptx_type[]){type, type, type, type}, 1 + source_count_of(operation));
}

static uint64_t copy_sign(const struct op *op, struct lane *lane)
{
    uint64_t sign = UINT64_C(1) << (ptx_type_bits(op->type) - 1);
    return (lane->a & sign) | (lane->b & ~sign);
}

static void decode_copy_sign(struct decoder *decoder, int unused)
{
    enum ptx_type type = take_type(decoder);
    decoder->op.type = type;
    EMIT_SCALAR(decoder, copy_sign, type, type, type);
}

// The `operation` of testp.
enum float_property { IS_FINITE, IS_INFINITE, IS_NUMBER, IS_NOT_A_NUMBER, IS_NORMAL, IS_SUBNORMAL };

static uint64_t test_property(const struct op *op, struct lane *lane)
{
    int class = op->type == PTX_F64 ? fpclassify(double_from_bits(lane->a)) : fpclassify(float_from_bits(lane->a));
    const bool properties[] = {
        [IS_FINITE] = class != FP_NAN && class != FP_INFINITE,
        [IS_INFINITE] = class == FP_INFINITE,
        [IS_NUMBER] = class != FP_NAN,
        [IS_NOT_A_NUMBER] = class == FP_NAN,
        [IS_NORMAL] = class == FP_NORMAL || class == FP_ZERO,
        [IS_SUBNORMAL] = class == FP_SUBNORMAL,
    };
    return properties[op->operation];
}

static void decode_test(struct decoder *decoder, int unused)
{
    decoder->op.operation = take_or_first(decoder, "finite|infinite|number|notanumber|normal|subnormal");
    decoder->op.type = take_type(decoder);
    EMIT_SCALAR(decoder, test_property, PTX_PRED, decoder->op.type);
}

static const struct decoder_row rows[] = {
    {PTX_ADD, decode_arithmetic, ADD, .for_floats = true},
    {PTX_SUB, decode_arithmetic, SUB, .for_floats = true},
    {PTX_MUL, decode_arithmetic, MUL, .for_floats = true},
    {PTX_DIV, decode_arithmetic, DIV, .for_floats = true},
    {PTX_FMA, decode_arithmetic, FMA, .for_floats = true},
    {PTX_MAD, decode_arithmetic, FMA, .for_floats = true},
    {PTX_SQRT, decode_arithmetic, SQRT, .for_floats = true},
    {PTX_RCP, decode_arithmetic, RCP, .for_floats = true},
    {PTX_RSQRT, decode_arithmetic, RSQRT, .for_floats = true},
    {PTX_SIN, decode_arithmetic, SIN, .for_floats = true},
    {PTX_COS, decode_arithmetic, COS, .for_floats = true},
    {PTX_LG2, decode_arithmetic, LG2, .for_floats = true},
    {PTX_EX2, decode_arithmetic, EX2, .for_floats = true},
    {PTX_TANH, decode_arithmetic, TANH, .for_floats = true},
    {PTX_NEG, decode_arithmetic, NEG, .for_floats = true},
    {PTX_ABS, decode_arithmetic, ABS, .for_floats = true},
    {PTX_MIN, decode_arithmetic, MINIMUM, .for_floats = true},
    {PTX_MAX, decode_arithmetic, MAXIMUM, .for_floats = true},
    {PTX_COPYSIGN, decode_copy_sign, .for_floats = true},
    {PTX_TESTP, decode_test, .for_floats = true},
};

FAMILY(float_family, "Floating-point arithmetic", rows);
