// What a program may do with the bit of a shared address that tells the two blocks of a pair apart (kernel.h).
//
// Here both blocks' own addresses have the bit. Clearing it names the even block, as on a GPU. But when the even block
// sets or flips it, the result cannot name the odd one, so that is refused.
#pragma once

#include "engine/lowering/decoder.h"

// Gives a generic address that has a rank in place of a cleared pair bit.
value_id follow_pair_bit(struct decoder *decoder, value_id address);

// For an `or` or an `xor`, before its own op is built. If it changes only the pair bit, this emits the refusal's test.
void watch_pair_bit(struct decoder *decoder);
