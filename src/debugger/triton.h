// What is different about a frame in a Triton kernel.
#pragma once

#include "debugger/frame.h"

struct expression;

bool frame_is_tritons(const struct frame *frame);

// A Triton variable can only be read, since its registers are copies that the kernel never looks at. These fail for an
// expression of such a frame that is neither memory nor a PTX register. `text` is how the user wrote it.
MUST_CHECK struct error *check_triton_change(const struct frame *frame, const struct expression *target,
                                             const char *text);
MUST_CHECK struct error *check_triton_watch(const struct frame *frame, const struct expression *watched,
                                            const char *text);
