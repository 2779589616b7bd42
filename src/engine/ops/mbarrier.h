// The mbarrier instruction. engine/mbarriers.h has the objects that it works on.
#pragma once

#include "engine/lowering/decoder.h"

void decode_mbarrier(struct decoder *decoder, int unused);
// For cp.async.mbarrier.arrive.noinc: an arrival that follows the thread's copies so far.
void emit_arrival_after_copies(struct decoder *decoder, const struct ptx_operand *address, enum ptx_space space,
                               bool is_counted);
