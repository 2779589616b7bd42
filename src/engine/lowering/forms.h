// The *forms* of an instruction are the combinations of types and modifiers that its decoder models. No other reaches
// the decoder, so a spelling to which a later PTX gives a meaning is refused, and is never run as something else.
//
// They are written as in "lo|hi cc? u32|s32, wide u16". Commas separate the forms, and spaces the *slots* of one. A
// slot takes one of its words, or with a question mark perhaps none. An opcode has a form if the slots take all its
// words. Its types must come in the slots' order, but as in PTX its other words may come in any.
#pragma once

#include "engine/lowering/decoder.h"

#define ROUNDINGS "rn|rz|rm|rp"
#define SCOPES "cta|cluster|gpu|sys"
#define SHARED_SPACES "shared|shared::cta|shared::cluster"
#define L1_PRIORITIES "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate"
#define L2_PRIORITIES "L2::evict_normal|L2::evict_first|L2::evict_last"
#define L2_PREFETCHES "L2::64B|L2::128B|L2::256B"
#define BIT_TYPES "b16|b32|b64"
#define UNSIGNED_TYPES "u16|u32|u64"
#define INTEGER_TYPES UNSIGNED_TYPES "|s16|s32|s64"
#define REGISTER_TYPES BIT_TYPES "|" INTEGER_TYPES "|f32|f64"

// Refuses the instruction unless it has one of the forms, and gives whether it has. The caller holds lowering_lock.
bool check_forms(struct decoder *decoder, const char *forms);
