// Says how a device frame's code could be given lines and variables.
#pragma once

#include "debugger/frame.h"

// A whole sentence, in the terms of the compiler that made the code.
const char *frame_build_advice(const struct frame *frame);
