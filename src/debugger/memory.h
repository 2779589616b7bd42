// Reads and changes the program's memory. Every change by the user starts a new history, since a replay of the old one
// would not make the change again.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "eval/expression.h"
#include "symbols/types.h"

struct debugger;

// Reads memory as the selected frame sees it. With no thread in focus, that is the device's memory or else the host's.
// Gives how many bytes it could read.
size_t debugger_read_memory(struct debugger *debugger, uint64_t address, void *bytes, size_t size);
// The error for the first address that could not be read.
MUST_CHECK struct error *unreadable_memory(uint64_t address);
MUST_CHECK struct error *debugger_write_memory(struct debugger *debugger, uint64_t address, const void *bytes,
                                               size_t size);
// Gives what a pointer in the selected frame points to, or where an array or any other object is. An integer is taken
// as the address of `void`.
MUST_CHECK struct error *debugger_point(struct debugger *debugger, const char *expression, struct arena *arena,
                                        uint64_t *address, const struct type **type);
// Gives the value of an expression of the selected frame, as it would lie in memory.
MUST_CHECK struct error *debugger_value_bytes(struct debugger *debugger, const char *expression, struct arena *arena,
                                              struct bytes *result);
// Whether a host frame is selected and the address is none of the device's, so that only gdb can write there.
bool debugger_is_host_memory(struct debugger *debugger, uint64_t address);
// Whether the address is in the device's global memory, where it means the same to every launch.
bool debugger_is_global_memory(struct debugger *debugger, uint64_t address);
// Evaluates an expression of the selected frame that must be a positive integer.
MUST_CHECK struct error *debugger_count(struct debugger *debugger, const char *expression, uint64_t *count);

// For debugger/ itself. `target` has been compiled in the device frame with that index.
MUST_CHECK struct error *assign_on_device(struct debugger *debugger, size_t frame, const struct expression *target,
                                          const char *source);
