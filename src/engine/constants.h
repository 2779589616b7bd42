// Rows that hold one value in every lane, so that a handler reads a constant as it reads a register. All code shares
// them. They never move and are never freed, so running warps need no lock to read them.
#pragma once

#include "engine/op.h"

// The caller holds lowering_lock.
slot_t constant_slot(enum width width, uint64_t bits);

// What BASE_CONSTANT stands for.
uint8_t *constant_rows(void);
