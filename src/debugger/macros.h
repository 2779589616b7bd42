// The source's macros, as a frame of either side sees them.
#pragma once

#include "debugger/frame.h"
#include "symbols/source/sites.h"

// An absent frame has only the user's macros and the standard ones.
struct source_site frame_source_site(const struct frame *frame);

// `library` is null for the executable's own code.
struct source_site host_source_site(struct debugger *debugger, const char *library, struct source_position position);

// Replaces the text with one in the arena if it uses a macro. gdb knows none, unless the file was built with -g3.
MUST_CHECK struct error *host_expand_macros(struct debugger *debugger, const struct host_frame *frame,
                                            struct arena *arena, const char **text);
