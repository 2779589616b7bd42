// Frames and values of host code. Their work is done by gdb.
#pragma once

#include "debugger/value.h"

struct frame frame_of_host(struct debugger *debugger, const struct host_frame *host);
// The frame must be a host frame. The path must outlive the value.
struct value value_of_host(const struct frame *frame, const struct host_value *host, const char *path);
extern const struct value_operations host_value_operations;
// Those of a value that a presenter has a part in, whose handle is an expression.
const struct value_operations *presented_value_operations(void);
