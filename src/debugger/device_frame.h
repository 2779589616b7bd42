// Frames and values of device code. Their work is done by eval/, on the thread in focus.
#pragma once

#include "debugger/value.h"

// A frame of the thread in focus, counted from the innermost. It is an absent frame if there is no such frame.
struct frame frame_of_device(struct debugger *debugger, size_t index);
// The frame must be a device frame or an absent one. The name and the path must outlive the value.
struct value value_of_expression(const struct frame *frame, const struct expression *expression, const char *name,
                                 const char *path);
extern const struct value_operations device_value_operations;

// As frame_print, for an expression that has been compiled in the frame with that index.
MUST_CHECK struct error *device_frame_print_compiled(struct debugger *debugger, size_t index,
                                                     const struct expression *expression, char letter,
                                                     struct text *result, size_t *number);

// Appends a line for each of the frame's template parameters, under a heading. Appends nothing if it has none.
void device_frame_describe_bindings(const struct frame *frame, struct text *text);
