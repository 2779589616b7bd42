// Shows a frame, whether it is device code or host code.
#pragma once

#include "commands/sink.h"
#include "debugger/frame.h"

struct interpreter;

// Writes a line such as "scale (a=0x7f00, n=4) at a.cu:7". The frame must not be an absent one.
void print_frame(const struct sink *out, const struct frame *frame);

// Writes the source line that the selected frame is at. Its instruction follows if that is asked for, or if it is
// device code that has no line. A bare `list` then starts from here.
void print_current_line(struct interpreter *interpreter, bool with_instruction);
