// Warps as wholes: freezing them, and the steps that are about more than one thread.
//
// A step of the warp follows all its lanes, and ends at the next line of any of them.
//
// A step of the block has two phases. First the other warps are *held*, which is to say frozen, except while the focus
// waits for them at a barrier. When the focus has arrived, its own warp is held, and the others are *gathered*: each
// runs until it reaches the same instruction, or can go no further.
#pragma once

#include "base/error.h"
#include "engine/threads.h"

struct debugger;

// `warps` has a bit for each warp of the block in focus. Any change starts a new history.
MUST_CHECK struct error *debugger_freeze(struct debugger *debugger, uint32_t warps, bool frozen);

// The rest is for debugger/ itself.

// The lanes of the warp that the step follows besides the focus.
uint32_t step_other_lanes(const struct debugger *debugger, const struct warp *warp);
// Asked before each op of a followed lane. Gives whether the launch must stop, to end the step or to hold the warp.
bool step_on_follow(struct debugger *debugger, struct warp *warp);
// Thaws the warps that a step of the block is holding. Gives whether there were any.
bool step_release_warps(struct debugger *debugger);
