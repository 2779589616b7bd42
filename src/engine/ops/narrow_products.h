// The forms of mma that name a .kind. They multiply floats of eight bits or fewer, and with .block_scale each run of a
// line has a factor of its own.
#pragma once

#include "engine/lowering/decoder.h"

#define NARROW_FACTORS "e4m3|e5m2|e3m2|e2m3|e2m1 e4m3|e5m2|e3m2|e2m3|e2m1 "

// clang-format off
#define NARROW_PRODUCT_FORMS(mma) \
    mma "m16n8k32 kind::f8f6f4 f16 " NARROW_FACTORS "f16, " \
    mma "m16n8k32 kind::f8f6f4 f32 " NARROW_FACTORS "f32, " \
    mma "m16n8k32 kind::mxf8f6f4 block_scale scale_vec::1X? f32 " NARROW_FACTORS "f32 ue8m0, " \
    mma "m16n8k64 kind::mxf4 block_scale scale_vec::2X? f32 e2m1 e2m1 f32 ue8m0, " \
    mma "m16n8k64 kind::mxf4nvf4 block_scale scale_vec::2X f32 e2m1 e2m1 f32 ue8m0, " \
    mma "m16n8k64 kind::mxf4nvf4 block_scale scale_vec::4X f32 e2m1 e2m1 f32 ue8m0|ue4m3"
// clang-format on

// Gives false, and takes nothing, if the opcode names no kind. The caller has taken the shape and the layouts.
bool decode_narrow_product(struct decoder *decoder, struct ptx_shape shape);
