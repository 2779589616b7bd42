// Host expressions and commands whose result is text, as gdb's own prompt would show it. An expression may read and
// write device memory, and may call functions unless a kernel is stopped.
#pragma once

#include "base/text.h"
#include "debugger/host/gdb_frame.h"
#include "symbols/types.h"

struct debugger;

// As gdb's `print`. `number` gets the result's place in the history of values, or zero if it is void.
MUST_CHECK struct error *host_print(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                    char letter, struct text *result, size_t *number);
// The same, but the result is not remembered.
MUST_CHECK struct error *host_output(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                     char letter, struct text *result);
// Appends the value as a printf conversion, such as "%ld", shows it. With a null conversion, it is as `print` shows it.
MUST_CHECK struct error *host_format(struct debugger *debugger, const struct host_frame *frame, const char *conversion,
                                     const char *expression, struct text *text);
// Adds a value that gdb has shown, and numbered, to the history. Gives warpstep's number for it.
size_t host_remember(struct debugger *debugger, const char *text, unsigned gdbs_number);

// Gives gdb a command of its own. If that has set the program going, the caller must continue it.
MUST_CHECK struct error *host_command(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                      struct text *output, bool *is_running);

// Says where an object of the selected frame is. Its type is as the device knows it, or else is an array of bytes.
MUST_CHECK struct error *host_locate(struct debugger *debugger, const char *expression, struct arena *arena,
                                     uint64_t *address, const struct type **type);
// The same, except that a pointer stands for what it points to, and an integer for the `void` at that address.
MUST_CHECK struct error *host_locate_pointee(struct debugger *debugger, const char *expression, struct arena *arena,
                                             uint64_t *address, const struct type **type);
