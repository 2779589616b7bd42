// Floating-point arithmetic, a lane at a time.
//
// Single and double precision use the processor's own operations under the op's rounding. The 16-bit formats are
// computed in double precision, rounded to odd, so that the final rounding is the only one that shows.
#include "engine/ops/float.h"

#include <math.h>

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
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
    if (!(op->math_mode & MODE_ABSOLUTE))
        return pick_extreme(op, operation, a, b);

    bool signs_differ = !signbit(a) != !signbit(b);
    double magnitude = pick_extreme(op, operation, fabs(a), fabs(b));
    return op->math_mode & MODE_XOR_SIGN && signs_differ ? -magnitude : magnitude;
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

static double flushed_upper_word(double value)
{
    if (fpclassify(value) == FP_SUBNORMAL)
        return copysign(0, value);
    return double_from_bits(double_bits(value) >> 32 << 32);
}

// The approximate double-precision functions with .ftz use and give only the upper word.
static uint64_t compute_upper_word(const struct op *op, enum float_operation operation, uint64_t bits)
{
    double result = compute_double(op, operation, flushed_upper_word(double_from_bits(bits)), 0, 0);
    return isnan(result) ? UINT64_C(0x7fffffff) << 32 : double_bits(flushed_upper_word(result));
}

static bool is_out_of_bounds(uint64_t half)
{
    return low_bits(half, 15) == OUT_OF_BOUNDS_NAN;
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
        if (op->math_mode & MODE_OUT_OF_BOUNDS &&
            (is_out_of_bounds(lane->a >> shift) || is_out_of_bounds(lane->b >> shift)))
            continue;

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

static uint64_t extreme_of_three(const struct op *op, struct lane *lane)
{
    struct lane last_two = {.a = compute(op, op->operation, lane), .b = lane->c};
    return compute(op, op->operation, &last_two);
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
    return operation <= DIV ? 2 : 1;
}

static void take_math_mode(struct decoder *decoder)
{
    take_rounding(decoder);
    if ((decoder->op.math_mode & MODE_ROUNDING) != ROUND_NEAREST)
        decoder->op.math_mode |= MODE_HOST_ROUNDING;

    take(decoder, "full"); // The correctly rounded quotient is within its error.
    take_flag(decoder, "approx", MODE_APPROXIMATE);
    take_flag(decoder, "ftz", MODE_FTZ);
    take_flag(decoder, "sat", MODE_SATURATE);
    take_flag(decoder, "relu", MODE_RELU);
    take_flag(decoder, "oob", MODE_OUT_OF_BOUNDS);
    take_flag(decoder, "NaN", MODE_NAN);
    take_flag(decoder, "xorsign", MODE_XOR_SIGN);
    take_flag(decoder, "abs", MODE_ABSOLUTE);
}

// In a form such as add.f32.f16, all sources but the last have the second type. Widening them is exact.
static void emit_mixed(struct decoder *decoder, unsigned source_count)
{
    enum ptx_type narrow = take_type(decoder);
    const char *widening = narrow == PTX_F16 ? "cvt.f32.f16" : "cvt.f32.bf16";
    add_result(decoder, operand_at(decoder, 0), PTX_F32);
    for (unsigned i = 1; i < source_count; i++) {
        value_id source = source_value(decoder, operand_at(decoder, i), narrow);
        add_source_value(decoder, emit_helper(decoder, widening, WIDTH_32, &source, 1));
    }

    add_source(decoder, operand_at(decoder, source_count), PTX_F32);
    emit_lanewise(decoder, arithmetic);
}

static void decode_arithmetic(struct decoder *decoder, int operation)
{
    enum ptx_type type = take_type(decoder);
    decoder->op.type = type;
    decoder->op.operation = (uint8_t)operation;
    take_math_mode(decoder);

    if (type != decoder->opcode->last_type)
        emit_mixed(decoder, source_count_of(operation));
    else
        emit_scalar(decoder, arithmetic, (enum ptx_type[]){type, type, type, type}, 1 + source_count_of(operation));
}

// .xorsign.abs goes with two sources, and .abs alone with three.
static void decode_extreme(struct decoder *decoder, int operation)
{
    enum ptx_type type = take_type(decoder);
    decoder->op.type = type;
    decoder->op.operation = (uint8_t)operation;
    take_math_mode(decoder);

    bool may_have_three = type == PTX_F32 && !(decoder->op.math_mode & MODE_XOR_SIGN);
    bool wants_three = decoder->instruction->operand_count > 3 || decoder->op.math_mode & MODE_ABSOLUTE;
    if (may_have_three && wants_three)
        EMIT_SCALAR(decoder, extreme_of_three, type, type, type, type);
    else
        EMIT_SCALAR(decoder, arithmetic, type, type, type);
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
#define PROPERTIES "finite|infinite|number|notanumber|normal|subnormal"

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
    decoder->op.operation = take_or_first(decoder, PROPERTIES);
    decoder->op.type = take_type(decoder);
    EMIT_SCALAR(decoder, test_property, PTX_PRED, decoder->op.type);
}

#define HALVES "f16|f16x2"
#define BRAIN_HALVES "bf16|bf16x2"
#define BASIC_FORMS \
    ROUNDINGS "? ftz? sat? f32, " ROUNDINGS "? ftz? f32x2, " ROUNDINGS "? f64, rn? ftz? sat? " HALVES \
              ", rn? " BRAIN_HALVES
#define SUMS BASIC_FORMS ", " ROUNDINGS "? sat? f32 f16|bf16"
#define FUSED_FORMS ROUNDINGS " ftz? sat? f32, " ROUNDINGS " f64"
#define OLD_FUSED_FORMS "ftz? sat? f32, f64" // Before PTX 3.1, mad could leave out .rn.
#define FUSED_NARROW_FORMS \
    ROUNDINGS " ftz? f32x2, " ROUNDINGS " sat? f32 f16|bf16, rn ftz|oob? sat|relu? " HALVES \
              ", rn oob? relu? " BRAIN_HALVES
#define SIGN_CHANGES "ftz? f32|" HALVES ", f64|" BRAIN_HALVES
#define EXTREMES \
    "f64, ftz? NaN? abs f32, ftz? NaN? f32|" HALVES ", ftz? NaN? xorsign abs f32|" HALVES ", NaN? " BRAIN_HALVES \
    ", NaN? xorsign abs " BRAIN_HALVES

static const struct decoder_row rows[] = {
    {PTX_ADD, decode_arithmetic, ADD, SUMS, .for_floats = true},
    {PTX_SUB, decode_arithmetic, SUB, SUMS, .for_floats = true},
    {PTX_MUL, decode_arithmetic, MUL, BASIC_FORMS, .for_floats = true},
    {PTX_DIV, decode_arithmetic, DIV, "approx|full|" ROUNDINGS " ftz? f32, " ROUNDINGS " f64", .for_floats = true},
    {PTX_FMA, decode_arithmetic, FMA, FUSED_FORMS ", " FUSED_NARROW_FORMS, .for_floats = true},
    {PTX_MAD, decode_arithmetic, FMA, FUSED_FORMS ", " OLD_FUSED_FORMS, .for_floats = true},
    {PTX_SQRT, decode_arithmetic, SQRT, "approx|" ROUNDINGS " ftz? f32, " ROUNDINGS " f64", .for_floats = true},
    {PTX_RCP, decode_arithmetic, RCP, "approx ftz? f32, approx ftz f64, " ROUNDINGS " ftz? f32|f64",
     .for_floats = true},
    {PTX_RSQRT, decode_arithmetic, RSQRT, "approx ftz? f32|f64", .for_floats = true},
    {PTX_SIN, decode_arithmetic, SIN, "approx ftz? f32", .for_floats = true},
    {PTX_COS, decode_arithmetic, COS, "approx ftz? f32", .for_floats = true},
    {PTX_LG2, decode_arithmetic, LG2, "approx ftz? f32", .for_floats = true},
    {PTX_EX2, decode_arithmetic, EX2, "approx f32|" HALVES ", approx ftz f32|" BRAIN_HALVES, .for_floats = true},
    {PTX_TANH, decode_arithmetic, TANH, "approx f32|" HALVES "|" BRAIN_HALVES, .for_floats = true},
    {PTX_NEG, decode_arithmetic, NEG, SIGN_CHANGES, .for_floats = true},
    {PTX_ABS, decode_arithmetic, ABS, SIGN_CHANGES, .for_floats = true},
    {PTX_MIN, decode_extreme, MINIMUM, EXTREMES, .for_floats = true},
    {PTX_MAX, decode_extreme, MAXIMUM, EXTREMES, .for_floats = true},
    {PTX_COPYSIGN, decode_copy_sign, .forms = "f32|f64", .for_floats = true},
    {PTX_TESTP, decode_test, .forms = PROPERTIES " f32|f64", .for_floats = true},
};

FAMILY(float_family, "Floating-point arithmetic", rows);
