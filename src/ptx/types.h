// PTX's fundamental types and state spaces.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Each row is a name, its spelling, its bits and its family: predicate, untyped bits, unsigned, signed, float or
// opaque. A six-bit float takes up a byte, of which it uses the low bits.
// clang-format off
#define PTX_TYPES(X) \
    X(PRED, "pred", 1, 'p') \
    X(B8, "b8", 8, 'b') X(B16, "b16", 16, 'b') X(B32, "b32", 32, 'b') X(B64, "b64", 64, 'b') X(B128, "b128", 128, 'b') \
    X(U8, "u8", 8, 'u') X(U16, "u16", 16, 'u') X(U32, "u32", 32, 'u') X(U64, "u64", 64, 'u') \
    X(S8, "s8", 8, 's') X(S16, "s16", 16, 's') X(S32, "s32", 32, 's') X(S64, "s64", 64, 's') \
    X(U16X2, "u16x2", 32, 'u') X(S16X2, "s16x2", 32, 's') X(U8X4, "u8x4", 32, 'u') X(S8X4, "s8x4", 32, 's') \
    X(F16, "f16", 16, 'f') X(F16X2, "f16x2", 32, 'f') X(BF16, "bf16", 16, 'f') X(BF16X2, "bf16x2", 32, 'f') \
    X(TF32, "tf32", 32, 'f') X(F32, "f32", 32, 'f') X(F32X2, "f32x2", 64, 'f') X(F64, "f64", 64, 'f') \
    X(E4M3, "e4m3", 8, 'f') X(E5M2, "e5m2", 8, 'f') X(E4M3X2, "e4m3x2", 16, 'f') X(E5M2X2, "e5m2x2", 16, 'f') \
    X(E3M2, "e3m2", 8, 'f') X(E2M3, "e2m3", 8, 'f') X(E3M2X2, "e3m2x2", 16, 'f') X(E2M3X2, "e2m3x2", 16, 'f') \
    X(E2M1, "e2m1", 4, 'f') X(E2M1X2, "e2m1x2", 8, 'f') \
    X(UE8M0, "ue8m0", 8, 'f') X(UE8M0X2, "ue8m0x2", 16, 'f') X(UE4M3, "ue4m3", 8, 'f') \
    X(U4, "u4", 4, 'u') X(S4, "s4", 4, 's') X(U2, "u2", 2, 'u') X(S2, "s2", 2, 's') X(B1, "b1", 1, 'b') \
    X(TEXREF, "texref", 64, 'o') X(SAMPLERREF, "samplerref", 64, 'o') X(SURFREF, "surfref", 64, 'o')

enum ptx_type {
    PTX_NO_TYPE,
#define X(name, spelling, bits, family) PTX_##name,
    PTX_TYPES(X)
#undef X
    PTX_TYPE_COUNT
};
// clang-format on

enum ptx_type ptx_type_named(const char *name, size_t length); // PTX_NO_TYPE if the name is not a type.
unsigned ptx_type_bits(enum ptx_type type);
bool ptx_type_is_signed(enum ptx_type type);
bool ptx_type_is_float(enum ptx_type type);
bool ptx_type_is_opaque(enum ptx_type type); // A texture, sampler or surface reference.

enum ptx_space { PTX_GENERIC, PTX_GLOBAL, PTX_CONST, PTX_SHARED, PTX_LOCAL, PTX_PARAM, PTX_REG };

// PTX_GENERIC if the name, such as "shared", is not a state space.
enum ptx_space ptx_space_named(const char *name, size_t length);
