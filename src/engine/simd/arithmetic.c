// The common arithmetic instructions, a row at a time. Each must agree with its scalar function in ops/.
// The helpers are shaped so that the compiler can turn their choices into vector selections, so measure any change.
#include <math.h>
#include <xmmintrin.h>

#include "base/minifloat.h"
#include "engine/simd/vector.h"

typedef uint16_t u16;
typedef int16_t s16;
typedef uint32_t u32;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;

#define F32_SIGN UINT32_C(0x80000000)
#define F32_EXPONENT UINT32_C(0x7f800000)
#define F32_NAN UINT32_C(0x7fffffff)

// A GPU's single-precision arithmetic gives one NaN only.
ALWAYS_INLINE u32 f32(float value)
{
    return value != value ? F32_NAN : float_bits(value);
}

// Turns a subnormal number into a zero of the same sign.
ALWAYS_INLINE float flush(float value)
{
    u32 bits = float_bits(value);
    return float_from_bits(bits & (bits & F32_EXPONENT ? UINT32_MAX : F32_SIGN));
}

// A result that reaches the least normal number only through a subnormal's coarser rounding is flushed too.
ALWAYS_INLINE u32 flushed(float rounded, double exact)
{
    return f32(rounded) & (fabs(exact) < 0x1.ffffffp-127 ? F32_SIGN : UINT32_MAX);
}

// Of two zeros, the negative one is the lesser.
ALWAYS_INLINE u32 lesser(float a, float b)
{
    if (a == b)
        return float_bits(a) | float_bits(b);
    return f32(a < b || b != b ? a : b);
}

ALWAYS_INLINE u32 greater(float a, float b)
{
    if (a == b)
        return float_bits(a) & float_bits(b);
    return f32(a > b || b != b ? a : b);
}

// `before` is whether a comes before b in the order that is wanted. Of two NaNs comes a quiet one.
ALWAYS_INLINE u64 pick_f64(double a, double b, bool before, u64 if_equal)
{
    u64 quiet = ((a != a) & (b != b)) ? UINT64_C(1) << 51 : 0;
    if (a == b)
        return if_equal;
    return double_bits((before | (b != b)) ? a : b) | quiet;
}

// A double holds a 32-bit quotient exactly enough to truncate, and its division has a vector form.
ALWAYS_INLINE double unsigned_to_double(u32 value)
{
    return (double)(s32)(value ^ 0x80000000) + 0x1p31;
}

// Dividing by one can give a quotient that does not fit an s32, and dividing by zero must give all ones.
ALWAYS_INLINE u32 quotient_u32(u32 a, u32 b)
{
    s32 quotient = (s32)(unsigned_to_double(a) / unsigned_to_double(b < 2 ? 2 : b));
    return b < 2 ? a | (b - 1) : (u32)quotient;
}

// Dividing by minus one can overflow, and dividing by zero must give all ones.
ALWAYS_INLINE u32 quotient_s32(s32 a, s32 b)
{
    bool is_special = (u32)b + 1 < 2;
    s32 quotient = (s32)((double)a / (double)(is_special ? 2 : b));
    return is_special ? -(u32)a | ~(u32)b : (u32)quotient;
}

// It saturates, and gives zero for a NaN.
ALWAYS_INLINE u32 truncate_s32(float value)
{
    bool fits = value > -0x1p31F && value < 0x1p31F;
    s32 whole = (s32)(fits ? value : 0);
    u32 if_too_high = value >= 0x1p31F ? INT32_MAX : 0;
    u32 if_too_low = value <= -0x1p31F ? 0x80000000 : 0;
    return (u32)whole | if_too_high | if_too_low;
}

ALWAYS_INLINE u32 truncate_u32(float value)
{
    bool high = value >= 0x1p31F;
    u32 low_part = truncate_s32(value - (high ? 0x1p31F : 0));
    u32 whole = low_part + (high ? 0x80000000 : 0);
    return value > 0 ? whole : 0;
}

// The functions behind exp, log and fast division are computed in double precision, and then rounded.
ALWAYS_INLINE u32 narrow_ftz(double exact)
{
    return flushed((float)exact, exact);
}

// The approximate reciprocal of a very large number is zero.
ALWAYS_INLINE double quick_quotient(float a, float b)
{
    return (double)a / (fabsf(b) > 0x1p126F ? copysignf(INFINITY, b) : b);
}

ALWAYS_INLINE u32 reverse_bits(u32 value)
{
    value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
    value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
    return __builtin_bswap32((value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f));
}

ALWAYS_INLINE u32 low_mask(u32 length)
{
    return ~(UINT32_MAX << (length & 31)) | -(u32)(length > 31);
}

// In the tables, these are the sources in the current lane.
#define A a_row[lane]
#define B b_row[lane]
#define C c_row[lane]

// clang-format off
//     handler        kind          bits, types of A, B, C      value                                       spellings
#define ARITHMETIC(X1, X2, X3) \
    X1(move_32,       MOVE_32,      32, u32,                    A,                                          "mov.b32 mov.u32 mov.s32 mov.f32 mov.b16 mov.u16 mov.s16 cvt.u32.s32 cvt.s32.u32") \
    X1(move_64,       MOVE_64,      64, u64,                    A,                                          "mov.b64 mov.u64 mov.s64 mov.f64") \
    X2(add_32,        ADD_32,       32, u32, u32,               A + B,                                      "add.s32 add.u32 add.s16 add.u16") \
    X2(add_64,        ADD_64,       64, u64, u64,               A + B,                                      "add.s64 add.u64") \
    X2(sub_32,        COMPUTE,      32, u32, u32,               A - B,                                      "sub.s32 sub.u32 sub.s16 sub.u16") \
    X2(sub_64,        COMPUTE,      64, u64, u64,               A - B,                                      "sub.s64 sub.u64") \
    X2(mul_32,        MUL_32,       32, u32, u32,               A * B,                                      "mul.lo.s32 mul.lo.u32 mul.lo.s16 mul.lo.u16") \
    X2(mul_64,        MUL_64,       64, u64, u64,               A * B,                                      "mul.lo.s64 mul.lo.u64") \
    X3(mad_32,        MAD_32,       32, u32, u32, u32,          A * B + C,                                  "mad.lo.s32 mad.lo.u32") \
    X3(mad_64,        MAD_64,       64, u64, u64, u64,          A * B + C,                                  "mad.lo.s64 mad.lo.u64") \
    X2(mul_hi_u32,    COMPUTE,      32, u32, u32,               (u64)A * B >> 32,                           "mul.hi.u32") \
    X2(mul_hi_s32,    COMPUTE,      32, s32, s32,               (s64)A * B >> 32,                           "mul.hi.s32") \
    X2(mul_24_u32,    COMPUTE,      32, u32, u32,               (A & 0xffffff) * (B & 0xffffff),            "mul24.lo.u32") \
    X2(mul_24_s32,    COMPUTE,      32, u32, u32,               (u32)((s32)(A << 8) >> 8) * (u32)((s32)(B << 8) >> 8), "mul24.lo.s32") \
    X2(mul_wide_u16,  COMPUTE,      32, u32, u32,               (A & 0xffff) * (B & 0xffff),                "mul.wide.u16") \
    X2(mul_wide_u32,  MUL_WIDE_U32, 64, u32, u32,               (u64)A * B,                                 "mul.wide.u32") \
    X2(mul_wide_s32,  MUL_WIDE_S32, 64, s32, s32,               (s64)A * B,                                 "mul.wide.s32") \
    X3(mad_wide_u32,  MAD_WIDE_U32, 64, u32, u32, u64,          (u64)A * B + C,                             "mad.wide.u32") \
    X3(mad_wide_s32,  MAD_WIDE_S32, 64, s32, s32, u64,          (u64)((s64)A * B) + C,                      "mad.wide.s32") \
    X2(div_u32,       COMPUTE,      32, u32, u32,               quotient_u32(A, B),                         "div.u32") \
    X2(div_s32,       COMPUTE,      32, s32, s32,               quotient_s32(A, B),                         "div.s32") \
    X2(rem_u32,       COMPUTE,      32, u32, u32,               (A - quotient_u32(A, B) * B) | -(u32)!B,    "rem.u32") \
    X2(rem_s32,       COMPUTE,      32, u32, u32,               (A - quotient_s32((s32)A, (s32)B) * B) | -(u32)!B, "rem.s32") \
    X1(neg_32,        COMPUTE,      32, u32,                    -A,                                         "neg.s32 neg.s16") \
    X1(neg_64,        COMPUTE,      64, u64,                    -A,                                         "neg.s64") \
    X1(abs_32,        COMPUTE,      32, u32,                    (s32)A < 0 ? -A : A,                        "abs.s32") \
    X2(min_u32,       COMPUTE,      32, u32, u32,               MIN(A, B),                                  "min.u32") \
    X2(min_s32,       COMPUTE,      32, s32, s32,               MIN(A, B),                                  "min.s32") \
    X2(max_u32,       COMPUTE,      32, u32, u32,               MAX(A, B),                                  "max.u32") \
    X2(max_s32,       COMPUTE,      32, s32, s32,               MAX(A, B),                                  "max.s32") \
    X2(min_u64,       COMPUTE,      64, u64, u64,               MIN(A, B),                                  "min.u64") \
    X2(min_s64,       COMPUTE,      64, s64, s64,               MIN(A, B),                                  "min.s64") \
    X2(max_u64,       COMPUTE,      64, u64, u64,               MAX(A, B),                                  "max.u64") \
    X2(max_s64,       COMPUTE,      64, s64, s64,               MAX(A, B),                                  "max.s64") \
    X2(and_32,        COMPUTE,      32, u32, u32,               A & B,                                      "and.b32 and.b16") \
    X2(and_64,        COMPUTE,      64, u64, u64,               A & B,                                      "and.b64") \
    X2(or_32,         COMPUTE,      32, u32, u32,               A | B,                                      "or.b32 or.b16") \
    X2(or_64,         COMPUTE,      64, u64, u64,               A | B,                                      "or.b64") \
    X2(xor_32,        COMPUTE,      32, u32, u32,               A ^ B,                                      "xor.b32 xor.b16") \
    X2(xor_64,        COMPUTE,      64, u64, u64,               A ^ B,                                      "xor.b64") \
    X1(not_32,        COMPUTE,      32, u32,                    ~A,                                         "not.b32 not.b16") \
    X1(not_64,        COMPUTE,      64, u64,                    ~A,                                         "not.b64") \
    X2(shl_32,        COMPUTE,      32, u32, u32,               A << (B & 31) & -(u32)(B < 32),             "shl.b32 shl.b16") \
    X2(shr_u32,       COMPUTE,      32, u32, u32,               A >> (B & 31) & -(u32)(B < 32),             "shr.u32 shr.b32") \
    X2(shr_s32,       COMPUTE,      32, s32, u32,               A >> MIN(B, 31),                            "shr.s32") \
    X2(shl_64,        SHL_64,       64, u64, u32,               A << (u64)(B & 63) & -(u64)(B < 64),        "shl.b64") \
    X2(shr_u64,       COMPUTE,      64, u64, u32,               A >> (u64)(B & 63) & -(u64)(B < 64),        "shr.u64 shr.b64") \
    X2(shr_s64,       COMPUTE,      64, s64, u32,               A >> (s64)MIN(B, 63),                       "shr.s64") \
    X2(shr_u16,       COMPUTE,      32, u32, u32,               (A & 0xffff) >> MIN(B, 16),                 "shr.u16 shr.b16") \
    X3(field_u32,     COMPUTE,      32, u32, u32, u32,          A >> (B & 31) & -(u32)!(B & 0xe0) & low_mask(C & 0xff), "bfe.u32") \
    X1(population,    COMPUTE,      32, u32,                    __builtin_popcount(A),                      "popc.b32") \
    X1(leading_zeros, COMPUTE,      32, u32,                    A ? __builtin_clz(A) : 32,                  "clz.b32") \
    X1(reverse_32,    COMPUTE,      32, u32,                    reverse_bits(A),                            "brev.b32") \
    X1(widen_u32,     WIDEN_U32,    64, u32,                    A,                                          "cvt.u64.u32 cvt.s64.u32") \
    X1(widen_s32,     WIDEN_S32,    64, s32,                    (s64)A,                                     "cvt.s64.s32 cvt.u64.s32") \
    X1(narrow_64,     COMPUTE,      32, u64,                    A,                                          "cvt.u32.u64 cvt.s32.s64 cvt.u32.s64 cvt.s32.u64") \
    X1(low_u16,       COMPUTE,      32, u32,                    (u16)A,                                     "cvt.u32.u16 cvt.u16.u32") \
    X1(low_s16,       COMPUTE,      32, u32,                    (s32)(s16)A,                                "cvt.s32.s16") \
    X1(low_u8,        COMPUTE,      32, u32,                    A & 0xff,                                   "cvt.u32.u8 cvt.u16.u8") \
    X1(low_s8,        COMPUTE,      32, u32,                    (s32)(A << 24) >> 24,                       "cvt.s32.s8 cvt.s16.s8") \
    X1(s32_to_f32,    COMPUTE,      32, s32,                    float_bits((float)A),                       "cvt.rn.f32.s32") \
    X1(u32_to_f32,    COMPUTE,      32, u32,                    float_bits((float)A),                       "cvt.rn.f32.u32") \
    X1(u16_to_f32,    COMPUTE,      32, u32,                    float_bits((float)(s32)(A & 0xffff)),       "cvt.rn.f32.u16") \
    X1(s32_to_f64,    COMPUTE,      64, s32,                    double_bits(A),                             "cvt.rn.f64.s32") \
    X1(f32_to_s32,    COMPUTE,      32, float,                  truncate_s32(A),                            "cvt.rzi.s32.f32 cvt.rzi.ftz.s32.f32") \
    X1(f32_to_u32,    COMPUTE,      32, float,                  truncate_u32(A),                            "cvt.rzi.u32.f32") \
    X1(round_to_s32,  COMPUTE,      32, float,                  truncate_s32(rintf(A)),                     "cvt.rni.s32.f32") \
    X1(round_f32,     COMPUTE,      32, float,                  f32(rintf(A)),                              "cvt.rni.f32.f32") \
    X1(truncate_f32,  COMPUTE,      32, float,                  f32(truncf(A)),                             "cvt.rzi.f32.f32") \
    X1(floor_f32,     COMPUTE,      32, float,                  f32(floorf(A)),                             "cvt.rmi.f32.f32") \
    X1(saturate_f32,  COMPUTE,      32, float,                  float_bits(A > 0 ? MIN(A, 1) : 0),          "cvt.sat.f32.f32") \
    X1(f32_to_f64,    COMPUTE,      64, float,                  double_bits(A),                             "cvt.f64.f32") \
    X1(f64_to_f32,    COMPUTE,      32, double,                 float_bits((float)A),                       "cvt.rn.f32.f64") \
    X2(add_f32,       COMPUTE,      32, float, float,           f32(A + B),                                 "add.f32 add.rn.f32") \
    X2(sub_f32,       COMPUTE,      32, float, float,           f32(A - B),                                 "sub.f32 sub.rn.f32") \
    X2(mul_f32,       COMPUTE,      32, float, float,           f32(A * B),                                 "mul.f32 mul.rn.f32") \
    X2(div_f32,       COMPUTE,      32, float, float,           f32(A / B),                                 "div.rn.f32 div.full.f32") \
    X3(fma_f32,       COMPUTE,      32, float, float, float,    f32(fmaf(A, B, C)),                         "fma.rn.f32 mad.rn.f32") \
    X2(add_ftz,       COMPUTE,      32, float, float,           f32(flush(flush(A) + flush(B))),            "add.ftz.f32 add.rn.ftz.f32") \
    X2(sub_ftz,       COMPUTE,      32, float, float,           f32(flush(flush(A) - flush(B))),            "sub.ftz.f32 sub.rn.ftz.f32") \
    X2(mul_ftz,       COMPUTE,      32, float, float,           flushed(flush(A) * flush(B), (double)flush(A) * flush(B)), "mul.ftz.f32 mul.rn.ftz.f32") \
    X3(fma_ftz,       COMPUTE,      32, float, float, float,    flushed(fmaf(flush(A), flush(B), flush(C)), (double)flush(A) * flush(B) + flush(C)), "fma.rn.ftz.f32") \
    X1(sqrt_f32,      COMPUTE,      32, float,                  f32(sqrtf(A)),                              "sqrt.rn.f32 sqrt.approx.f32") \
    X1(rsqrt_f32,     COMPUTE,      32, float,                  f32((float)(1 / sqrt((double)A))),          "rsqrt.approx.f32") \
    X1(rcp_f32,       COMPUTE,      32, float,                  f32(1 / A),                                 "rcp.rn.f32 rcp.approx.f32") \
    X1(sqrt_ftz,      COMPUTE,      32, float,                  f32(sqrtf(flush(A))),                       "sqrt.rn.ftz.f32 sqrt.approx.ftz.f32") \
    X1(rsqrt_ftz,     COMPUTE,      32, float,                  narrow_ftz(1 / sqrt((double)flush(A))),     "rsqrt.approx.ftz.f32") \
    X1(rcp_ftz,       COMPUTE,      32, float,                  narrow_ftz(1.0 / flush(A)),                 "rcp.rn.ftz.f32 rcp.approx.ftz.f32") \
    X2(quick_div_f32, COMPUTE,      32, float, float,           f32((float)quick_quotient(A, B)),           "div.approx.f32") \
    X2(quick_div_ftz, COMPUTE,      32, float, float,           narrow_ftz(quick_quotient(flush(A), flush(B))), "div.approx.ftz.f32") \
    X1(ex2_f32,       COMPUTE,      32, float,                  f32((float)exp2((double)A)),                "ex2.approx.f32") \
    X1(ex2_ftz,       COMPUTE,      32, float,                  narrow_ftz(exp2((double)flush(A))),         "ex2.approx.ftz.f32") \
    X1(lg2_f32,       COMPUTE,      32, float,                  f32((float)log2((double)A)),                "lg2.approx.f32") \
    X1(lg2_ftz,       COMPUTE,      32, float,                  f32((float)log2((double)flush(A))),         "lg2.approx.ftz.f32") \
    X2(copy_sign_f32, COMPUTE,      32, u32, u32,               (A & F32_SIGN) | (B & INT32_MAX),         "copysign.f32") \
    X1(neg_f32,       COMPUTE,      32, float,                  f32(-A),                                    "neg.f32") \
    X1(abs_f32,       COMPUTE,      32, float,                  f32(fabsf(A)),                              "abs.f32") \
    X2(min_f32,       COMPUTE,      32, float, float,           lesser(A, B),                               "min.f32") \
    X2(max_f32,       COMPUTE,      32, float, float,           greater(A, B),                              "max.f32") \
    X2(add_f64,       COMPUTE,      64, double, double,         double_bits(A + B),                         "add.f64 add.rn.f64") \
    X2(sub_f64,       COMPUTE,      64, double, double,         double_bits(A - B),                         "sub.f64 sub.rn.f64") \
    X2(mul_f64,       COMPUTE,      64, double, double,         double_bits(A * B),                         "mul.f64 mul.rn.f64") \
    X2(div_f64,       COMPUTE,      64, double, double,         double_bits(A / B),                         "div.rn.f64") \
    X3(fma_f64,       COMPUTE,      64, double, double, double, double_bits(fma(A, B, C)),                  "fma.rn.f64 mad.rn.f64") \
    X1(sqrt_f64,      COMPUTE,      64, double,                 double_bits(sqrt(A)),                       "sqrt.rn.f64") \
    X2(min_f64,       COMPUTE,      64, double, double,         pick_f64(A, B, A < B, double_bits(A) | double_bits(B)), "min.f64") \
    X2(max_f64,       COMPUTE,      64, double, double,         pick_f64(A, B, A > B, double_bits(A) & double_bits(B)), "max.f64") \
    X1(rcp_f64,       COMPUTE,      64, double,                 double_bits(1 / A),                         "rcp.rn.f64") \
    X1(abs_f64,       COMPUTE,      64, double,                 double_bits(fabs(A)),                       "abs.f64") \
    X1(neg_f64,       COMPUTE,      64, double,                 double_bits(-A),                            "neg.f64")

// Each row of the comparisons is: handler, bits of a row, type of A and B, test, spellings.
#define ORDERINGS(X, suffix, bits, stored, type) \
    X(lt_##suffix, bits, stored, (type)A < (type)B,  "setp.lt." #suffix) \
    X(le_##suffix, bits, stored, (type)A <= (type)B, "setp.le." #suffix) \
    X(gt_##suffix, bits, stored, (type)A > (type)B,  "setp.gt." #suffix) \
    X(ge_##suffix, bits, stored, (type)A >= (type)B, "setp.ge." #suffix)
#define INTEGER_COMPARISONS(X, size, bits) \
    ORDERINGS(X, s##size, bits, u##bits, s##size) \
    ORDERINGS(X, u##size, bits, u##bits, u##size) \
    X(eq_##size, bits, u##bits, (u##size)A == (u##size)B, "setp.eq.s" #size " setp.eq.u" #size " setp.eq.b" #size) \
    X(ne_##size, bits, u##bits, (u##size)A != (u##size)B, "setp.ne.s" #size " setp.ne.u" #size " setp.ne.b" #size)
#define FLOAT_COMPARISONS(X, bits, type) \
    ORDERINGS(X, f##bits, bits, type, type) \
    X(eq_f##bits,  bits, type, A == B,    "setp.eq.f" #bits) \
    X(ne_f##bits,  bits, type, (A < B) | (A > B),  "setp.ne.f" #bits) \
    X(equ_f##bits, bits, type, !((A < B) | (A > B)), "setp.equ.f" #bits) \
    X(nan_f##bits, bits, type, (A != A) | (B != B), "setp.nan.f" #bits) \
    X(num_f##bits, bits, type, (A == A) & (B == B), "setp.num.f" #bits) \
    X(neu_f##bits, bits, type, A != B,    "setp.neu.f" #bits) \
    X(ltu_f##bits, bits, type, !(A >= B), "setp.ltu.f" #bits) \
    X(leu_f##bits, bits, type, !(A > B),  "setp.leu.f" #bits) \
    X(gtu_f##bits, bits, type, !(A <= B), "setp.gtu.f" #bits) \
    X(geu_f##bits, bits, type, !(A < B),  "setp.geu.f" #bits)
#define COMPARISONS(X) \
    INTEGER_COMPARISONS(X, 16, 32) INTEGER_COMPARISONS(X, 32, 32) INTEGER_COMPARISONS(X, 64, 64) \
    FLOAT_COMPARISONS(X, 32, float) FLOAT_COMPARISONS(X, 64, double)

// A handler above, with the processor set to round another way.
#define DIRECTIONS(X, name, type, count) \
    X(name##_##type, toward_zero, _MM_ROUND_TOWARD_ZERO, count, #name ".rz." #type) \
    X(name##_##type, down,        _MM_ROUND_DOWN,        count, #name ".rm." #type) \
    X(name##_##type, up,          _MM_ROUND_UP,          count, #name ".rp." #type)
#define DIRECTED(X, type) \
    DIRECTIONS(X, add, type, 2) DIRECTIONS(X, sub, type, 2) DIRECTIONS(X, mul, type, 2) DIRECTIONS(X, div, type, 2) \
    DIRECTIONS(X, fma, type, 3)

// A predicate is one word for the whole warp. Each row is: handler, kind, count of sources, value, spellings.
#define LOGIC(X) \
    X(move_predicate, MOVE_PREDICATE, 1, a,     "mov.pred") \
    X(not_predicate,  NOT_PREDICATE,  1, ~a,    "not.pred") \
    X(and_predicate,  COMPUTE,        2, a & b, "and.pred") \
    X(or_predicate,   COMPUTE,        2, a | b, "or.pred") \
    X(xor_predicate,  COMPUTE,        2, a ^ b, "xor.pred")

// The tables are expanded twice: by DEFINE_ macros into handlers, and by LIST_ macros into the list of them.
#define HANDLER(name, ...) \
    static const struct op *name(struct warp *warp, const struct op *op, uint32_t lanes) \
    { \
        __VA_ARGS__; \
        return op + 1; \
    }
#define SOURCE(type, name, index) const type *name = row(warp, op->arg[index])
#define RESULT(bits, value) WRITE_ROW(bits, row(warp, op->arg[0]), lanes | op->free_lanes, value)

#define DEFINE_1(name, kind, bits, a, value, spellings) HANDLER(name, SOURCE(a, a_row, 1); RESULT(bits, value))
#define DEFINE_2(name, kind, bits, a, b, value, spellings) \
    HANDLER(name, SOURCE(a, a_row, 1); SOURCE(b, b_row, 2); RESULT(bits, value))
#define DEFINE_3(name, kind, bits, a, b, c, value, spellings) \
    HANDLER(name, SOURCE(a, a_row, 1); SOURCE(b, b_row, 2); SOURCE(c, c_row, 3); RESULT(bits, value))
#define DEFINE_COMPARISON(name, bits, type, test, spellings) \
    HANDLER(name, SOURCE(type, a_row, 1); SOURCE(type, b_row, 2); \
            write_predicate(warp, op, lanes, LANES_WHERE(bits, test)))
#define DEFINE_LOGIC(name, kind, count, value, spellings) \
    HANDLER(name, u32 a = *predicate(warp, op->arg[1]), b = *predicate(warp, op->arg[count]); (void)b; \
            write_predicate(warp, op, lanes, value))
#define DEFINE_DIRECTED(name, direction, rounding, count, spelling) \
    HANDLER(name##_##direction, run_rounded(warp, op, lanes, name, rounding))
#define DEFINE_SELECT(bits) \
    HANDLER(select_##bits, SOURCE(u##bits, a_row, 1); SOURCE(u##bits, b_row, 2); \
            u32 first = *predicate(warp, op->arg[3]); RESULT(bits, blend_##bits(first, lane, A, B)))

ALWAYS_INLINE void write_predicate(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t value)
{
    uint32_t *result = predicate(warp, op->arg[0]);
    *result = (value & lanes) | (*result & ~lanes);
}

// The handler is hidden from the compiler, which would otherwise be free to move its arithmetic past the setting.
static void run_rounded(struct warp *warp, const struct op *op, uint32_t lanes, handler_fn *volatile handler,
                        unsigned rounding)
{
    unsigned control = _mm_getcsr();
    _mm_setcsr(control | rounding);
    handler(warp, op, lanes);
    _mm_setcsr(control);
}

ARITHMETIC(DEFINE_1, DEFINE_2, DEFINE_3)
DIRECTED(DEFINE_DIRECTED, f32)
DIRECTED(DEFINE_DIRECTED, f64)
COMPARISONS(DEFINE_COMPARISON)
LOGIC(DEFINE_LOGIC)
DEFINE_SELECT(32)
DEFINE_SELECT(64)

#define LIST_1(name, kind, bits, a, value, spellings) {spellings, name, 1, OP_##kind},
#define LIST_2(name, kind, bits, a, b, value, spellings) {spellings, name, 2, OP_##kind},
#define LIST_3(name, kind, bits, a, b, c, value, spellings) {spellings, name, 3, OP_##kind},
#define LIST_DIRECTED(name, direction, rounding, count, spelling) {spelling, name##_##direction, count, OP_COMPUTE},
#define LIST_COMPARISON(name, bits, type, test, spellings) {spellings, name, 2, OP_COMPUTE},
#define LIST_LOGIC(name, kind, count, value, spellings) {spellings, name, count, OP_##kind},

const struct row_handler ROWS_NAME(row_handlers)[] = {
    ARITHMETIC(LIST_1, LIST_2, LIST_3)
    DIRECTED(LIST_DIRECTED, f32)
    DIRECTED(LIST_DIRECTED, f64)
    COMPARISONS(LIST_COMPARISON)
    LOGIC(LIST_LOGIC)
    {"selp.b16 selp.u16 selp.s16 selp.b32 selp.u32 selp.s32 selp.f32", select_32, 3, OP_COMPUTE},
    {"selp.b64 selp.u64 selp.s64 selp.f64", select_64, 3, OP_COMPUTE},
    {0},
};
// clang-format on
