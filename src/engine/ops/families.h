// The instruction families. Each is a table that names the decoder of each of its mnemonics, in the file of that name.
#pragma once

#include "engine/lowering/decoder.h"

extern const struct instruction_family integer_family, bits_family, compare_family, float_family, convert_family,
    memory_family, atomic_family, control_family, barrier_family, collective_family, async_family, matrix_family,
    wgmma_family, tcgen05_family, texture_family, video_family, video_scalar_family;

// Null if no family decodes the opcode's mnemonic. The caller holds lowering_lock.
const struct decoder_row *find_decoder(const struct ptx_opcode *opcode);
