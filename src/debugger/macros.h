// The source's macros, as a frame of either side sees them.
#pragma once

#include "debugger/frame.h"
#include "symbols/source/sites.h"

// An absent frame has only the user's macros and the standard ones.
struct source_site frame_source_site(const struct frame *frame);

// Replaces the text with one in the arena if it uses a macro. gdb knows none, unless the file was built with -g3.
MUST_CHECK struct error *host_expand_macros(struct debugger *debugger, const struct host_frame *frame,
                                            struct arena *arena, const char **text);
