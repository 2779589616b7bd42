// Puts a thread's coming accesses into the words of its program.
#pragma once

#include "debugger/accesses.h"
#include "engine/look_ahead.h"

// Gives one for each, in the arena. The names are those of the device frame with that index, and of its callers.
const struct line_access *describe_accesses(struct debugger *debugger, size_t frame, const future_access_list *accesses,
                                            struct arena *arena);
