// What a debugger asks of an image's code: traps, and which registers hold a value at an instruction.
//
// A *trap* replaces one op's handler with one that first calls the launch's `on_trap` hook, so other code pays nothing
// for it. Traps must not be changed while a launch of the image runs.
#pragma once

#include "engine/loading.h"

bool image_has_function(const struct image *image, const struct ptx_function *function);

// `site` is the caller's own, and is passed to the hook.
void image_set_trap(struct image *image, const struct ptx_function *function, uint32_t instruction, void *site);

// Clears the traps, unless they were set for this same `generation` of the caller's. Gives whether it did.
bool image_reset_traps(struct image *image, uint64_t generation);

// The instruction at which a trap set on `instruction` shows its threads, since some instructions cost no step.
uint32_t image_stopping_point(struct image *image, const struct ptx_function *function, uint32_t instruction);

bool image_has_traps(const struct image *image);
bool image_traps_function(const struct image *image, const struct ptx_function *function);

// The `site` of the trap whose stopping point is this instruction, or null.
void *image_trap_at(const struct image *image, const struct ptx_function *function, uint32_t instruction);

// Whether it has a row at all. This is much quicker than image_register_state.
bool image_keeps_register(struct image *image, const struct ptx_function *function, uint32_t reg);

enum register_state {
    REGISTER_READY,
    REGISTER_UNASSIGNED, // Some path leads here without writing it.
    REGISTER_NOT_KEPT,   // It has been optimised away.
};

enum register_state image_register_state(struct image *image, const struct ptx_function *function, uint32_t instruction,
                                         uint32_t reg);
