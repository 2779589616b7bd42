// Writes stacks into warpstep's file of Python frames (protocol/python_stacks.h).
#pragma once

#include "inject/python/layout.h"

// The first call in a process asks warpstep for the file. It gives false in a process that warpstep does not follow.
bool frame_file_open(void);

// Adds those of the walk's frames that the file lacks. The outermost is called by the stack `caller`, which may be
// zero. Gives the entry for an origin, which is zero if the file is full.
uint64_t frame_file_add_stack(struct frame_walk walk, uint64_t caller);
