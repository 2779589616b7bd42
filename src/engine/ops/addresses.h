// State spaces and addresses. Every access is made by generic address: shared and local memory are *windows* in the
// generic space, and the offset of an access that names one of those spaces includes its window.
#pragma once

#include "engine/lowering/decoder.h"

// Takes the state space, and gives the bits of enum memory_mode for the memory that it may reach.
uint32_t take_space(struct decoder *decoder, enum ptx_space *space);
// Takes the .L1:: and .L2:: modifiers, and the cache policy if there is one. Caches change no result.
void take_cache_hints(struct decoder *decoder);

// What is between the brackets of [x]. Any other operand is itself.
const struct ptx_operand *address_base(const struct ptx_operand *operand);
// Adds an address's register as a source, and sets the op's `offset` to what makes it generic. Gives its width.
enum width add_base_address(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space);
// Adds the whole generic address as a 64-bit source.
void add_generic_address(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space);

// Gives the address that lies the op's `offset` from the start of the frame's local memory.
handler_fn run_local_address;

// For the memory family.
void decode_convert_address(struct decoder *decoder, int unused);
void decode_test_space(struct decoder *decoder, int unused);
void decode_map_address(struct decoder *decoder, int unused);
void decode_owning_block(struct decoder *decoder, int unused);
void decode_alloca(struct decoder *decoder, int unused);
