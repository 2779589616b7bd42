// Finds the hits of watchpoints on memory. The engine tells of each access before it takes effect, and the bytes that
// it is about to touch are saved. The engine then stops just after the op, and the bytes are compared.
#pragma once

#include "engine/access_info.h"
#include "engine/threads.h"

struct debugger;

bool watches_need_accesses(const struct debugger *debugger);
// The engine's `on_access` hook. The context is the debugger.
bool watches_on_access(void *context, struct warp *warp, const struct access *access, uint64_t time);
// At a LAUNCH_WATCHED stop, offers the hits that the op has made.
void watches_after_access(struct debugger *debugger, struct warp *warp);
