// How a decoder turns PTX operands into the args of the op that it is building. All results come before any source.
// Whatever does not fit is refused, and something harmless is given in its place.
#pragma once

#include "engine/lowering/decoder.h"

// Asking for an operand accounts for it and for those before it.
const struct ptx_operand *operand_at(struct decoder *decoder, unsigned index);
void ignore_other_operands(struct decoder *decoder);
// An element of a {vector} of `count`. A lone operand is a vector of one.
const struct ptx_operand *element_at(struct decoder *decoder, const struct ptx_operand *vector, unsigned count,
                                     unsigned index);

enum width value_width(const struct decoder *decoder, value_id value);
bool is_register_of_width(const struct decoder *decoder, const struct ptx_operand *operand, enum width width);
bool is_constant_below(const struct ptx_operand *operand, unsigned limit);
// The value of an operand as the given type. It may emit ops to narrow, negate or offset it.
value_id source_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);

void add_result(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
// Adds d, and p too if the operand is d|p.
void add_result_pair(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
// Adds each element of a vector of `count`.
void add_results(struct decoder *decoder, const struct ptx_operand *vector, unsigned count, enum ptx_type type);
void add_result_value(struct decoder *decoder, value_id value);

void add_source(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
void add_sources(struct decoder *decoder, const struct ptx_operand *vector, unsigned count, enum ptx_type type);
void add_source_value(struct decoder *decoder, value_id value);
void add_constant(struct decoder *decoder, uint32_t bits);
// Adds zeros until the op has this many args, in place of operands that its form lacks.
void add_zeros_up_to(struct decoder *decoder, unsigned arg);
