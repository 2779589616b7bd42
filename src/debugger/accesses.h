// What the thread in focus is about to load and store on a frame's line, from where it is now.
//
// The thread is run ahead in a copy, so each access that is listed is one that it will make, unless another warp or the
// user first changes what it depends on.
#pragma once

#include "debugger/frame.h"

struct line_access {
    const char *verb;  // "reads", "writes" or "updates".
    const char *place; // An expression such as tile[3][5], a[8]@4 or *(float *)0x7f00.
    const char *value; // As in "2.5" or "0 -> 2.5", with any remark.
};

// Its items and texts are in the arena.
struct line_accesses {
    const struct line_access *items;
    size_t count;
    const char *unfinished; // A sentence that says why there may be more, or null.
};

// Fails unless it is a device frame that has a line.
MUST_CHECK struct error *frame_list_accesses(const struct frame *frame, struct arena *arena,
                                             struct line_accesses *accesses);
