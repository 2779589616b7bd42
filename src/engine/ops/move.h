// Copying values between registers.
#pragma once

#include "engine/lowering/forms.h"

#define MOVE_FORMS "pred|b128, v2? " REGISTER_TYPES ", v4 b16|u16|s16|b32|u32|s32|f32"

void decode_move(struct decoder *decoder, int unused);

// Gives a new value that keeps what a number holds now, for an instruction whose earlier ops may overwrite that.
value_id copy_of_value(struct decoder *decoder, value_id value);
