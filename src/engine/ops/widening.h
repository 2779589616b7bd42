// Widening a float of 16 bits or fewer is common in inner loops and slow to compute, so its results are tabulated.
#pragma once

#include "engine/lowering/decoder.h"

// Emits a conversion whose one source has at most 16 bits, and whose result has 32. The operands have been added, and
// `convert` depends only on the op's types and math mode.
void emit_tabulated_conversion(struct decoder *decoder, scalar_fn *convert);
