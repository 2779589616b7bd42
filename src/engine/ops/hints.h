// Fences and hints, for the memory family. Their rows' forms list every word that they may have.
#pragma once

#include "engine/lowering/decoder.h"

// Only .cta is looked at. Every other form is run as a fence for the whole GPU, and the checkers tell them apart.
void decode_fence(struct decoder *decoder, int most_operands);

void decode_dependency_control(struct decoder *decoder, int unused);

// For an instruction whose result only goes to others that ignore it.
void decode_as_zero(struct decoder *decoder, int most_operands);
void decode_as_nothing(struct decoder *decoder, int most_operands);
