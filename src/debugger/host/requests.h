// Sends gdb a command and waits for its answer. `results` and `console` may be null.
#pragma once

#include "base/error.h"
#include "debugger/host/gdb_frame.h"
#include "debugger/host/mi.h"

struct debugger;

// gdb must be attached, and the program paused.
PRINTF_LIKE(3, 4)
MUST_CHECK struct error *host_ask(struct debugger *debugger, json_t **results, const char *format, ...);

struct host_request {
    const struct host_frame *frame; // It may be null.
    const char *operation;          // Such as "-var-create".
    const char *parameters;
    bool may_call;         // It may call the program's functions, if the program is at a stop where that is safe.
    bool leaves_variables; // It is one of those that keep gdb's convenience variables in step.
    bool shows_warnings;   // If it succeeds, they are added to what it has printed.
};

// Whether the program is at such a stop.
bool host_can_call(const struct debugger *debugger);

// This attaches gdb and pauses the program if need be.
MUST_CHECK struct error *host_ask_in_frame(struct debugger *debugger, struct host_request request, json_t **results,
                                           struct text *console);
// Runs a command of gdb's own prompt, which takes the place of the request's operation and parameters.
MUST_CHECK struct error *host_ask_console(struct debugger *debugger, struct host_request request, const char *command,
                                          struct text *console);
// Evaluates an expression as gdb has it, with no calls and no device memory, and converts it to an unsigned number.
MUST_CHECK struct error *host_number(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                     uint64_t *number);
