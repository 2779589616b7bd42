// The log of failed calls that a program can read, or have passed to its callbacks. It keeps the latest messages.
#pragma once

#include "base/text.h"
#include "cuda/contexts.h"
#include "cuda/status.h"

void error_log_add(const char *call, enum status status, const char *error_name);

// The position of the next message to be added.
CUlogIterator error_log_end(void);

// Adds to `text` as many of the latest messages from `start` on as fit in `room` bytes, each as a line.
void error_log_read(CUlogIterator start, size_t room, struct text *text);

// A listener's handle is never null.
uintptr_t error_log_listen(CUlogsCallback callback, void *data);
enum status error_log_stop_listening(uintptr_t handle);
