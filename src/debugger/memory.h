// Reads and changes the program's memory. Every change by the user starts a new history, since a replay of the old one
// would not make the change again.
#pragma once

#include "base/error.h"
#include "eval/expression.h"
#include "symbols/types.h"

struct debugger;

// Reads memory as the selected frame sees it. With no thread in focus, that is the device's memory or else the host's.
// Gives how many bytes it could read.
size_t debugger_read_memory(struct debugger *debugger, uint64_t address, void *bytes, size_t size);
MUST_CHECK struct error *debugger_write_memory(struct debugger *debugger, uint64_t address, const void *bytes,
                                               size_t size);
// Gives what a pointer in the selected frame points to, or where an array or any other object is. An integer is taken
// as the address of `void`.
MUST_CHECK struct error *debugger_point(struct debugger *debugger, const char *expression, struct arena *arena,
                                        uint64_t *address, const struct type **type);
// Evaluates an expression of the selected frame that must be a positive integer.
MUST_CHECK struct error *debugger_count(struct debugger *debugger, const char *expression, uint64_t *count);

// For debugger/ itself. `target` has been compiled in the device frame with that index.
MUST_CHECK struct error *assign_on_device(struct debugger *debugger, size_t frame, const struct expression *target,
                                          const char *source);
