// The user's host functions that a library may call back, such as a lambda that is given to std::for_each.
//
// Stepping through a library line by line would take gdb far too long. So a step that passes through one lets it run,
// with a hidden breakpoint at the start of each of the user's functions that were compiled together with its callers.
#pragma once

#include "debugger/host/threads.h"

// Puts the breakpoints in for the stack's thread, unless they are in already.
void host_catch_callbacks(struct debugger *debugger, struct host_stack stack);
// Takes out the one with this number of gdb's, if it is one of them.
void host_ignore_callback(struct debugger *debugger, unsigned number);
// Takes them all out.
void host_ignore_callbacks(struct debugger *debugger);
// Frees what is known of the process's functions.
void host_forget_callbacks(struct debugger *debugger);

// Whether the compiler wrote the frame's function by itself, as it may a copy constructor.
bool host_frame_is_implicit(struct debugger *debugger, const struct host_frame *frame);
