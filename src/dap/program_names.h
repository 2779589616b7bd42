// Whether a word is one of the program's own names, which the debug console must not mistake for a command.
#pragma once

#include "debugger/frame.h"

// The length of the name or number that the text starts with, or zero.
size_t name_length(const char *text);

// Whether a variable of that name is in scope.
bool frame_has_variable_named(const struct frame *frame, const char *name);

// Whether the name is in the code of any of the user's files that the frame's thread is in. Unlike debug information,
// this covers macros and what the compiler has left out.
bool stack_sources_use_name(const struct frame *frame, const char *name);
