// The calls in which a program waits for the GPU, and so usually learns of a kernel's fault.
#pragma once

#include "inject/tap/hooks.h"

// For a hook whose call has waited for the stream, and has given this status. It gives what the program is to get.
enum status after_stream_wait(const struct hook *hook, enum status status, CUstream stream);
