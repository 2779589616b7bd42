// Finds the hits of watchpoints that belong to a frame. Each is looked at before every step of its own thread, to see
// whether the last step has changed its value or has left its scope.
#pragma once

#include "engine/threads.h"

struct debugger;

bool watches_need_steps(const struct debugger *debugger);
// The lanes of the warp that the engine must follow for these watchpoints.
uint32_t watches_followed_lanes(const struct debugger *debugger, const struct warp *warp);
// Looks at the watchpoints whose threads are about to run in this warp or, given null, at all of them. Gives whether
// there is a hit to stop at.
bool watches_check_frames(struct debugger *debugger, const struct warp *running);
// Takes the values as they are, after a jump in time or a change by the user.
void watches_refresh(struct debugger *debugger);
