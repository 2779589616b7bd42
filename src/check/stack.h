// The check for overruns within the stack.
//
// A function's local arrays share one frame, so an overrun of one lands in another, and the engine sees nothing wrong.
// In -G code, an access is therefore checked against the variable that its *base* points into. The base is the pointer
// that an index was added to: for `a[i]`, it is `a`.
#pragma once

#include "check/op_info.h"

// Lists a function's variables in local memory, and finds the base of each access.
void stack_annotate(const struct code *code, struct code_info *info, struct symbols *symbols, struct arena *arena);

// Gives a generic address, or zero if the op's base is not known.
uint64_t stack_base_of(const struct warp *warp, const struct warp_frame *frame, const struct op *op, unsigned lane);

// The access is of local memory, by an op whose base is known.
void stack_access(struct warp *warp, const struct op *op, const struct access *access);
