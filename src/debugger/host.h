// The program's host code, which gdb looks after. gdb is started when it is first needed, and asking for any of this
// stops every host thread. What comes back is valid until the program moves.
#pragma once

#include "debugger/debugger.h"
#include "debugger/stack.h"

struct host_value {
    const char *name, *value, *type;
    bool is_parameter;
    uint64_t children; // With `has_more`, a lower bound.
    bool has_more, is_array;
    struct host_frame frame;
    const char *handle;      // gdb's.
    uint64_t device_address; // Of a pointer into device memory, whose children are the elements there.
};

// Innermost first, without warpstep's own frames or nvcc's launch stubs. Thread zero is the current one or, at a stop
// in a kernel, the one that launched it.
MUST_CHECK struct error *debugger_host_frames(struct debugger *debugger, unsigned thread,
                                              const struct host_frame **frames, size_t *count);
// Null while a device frame is selected. debugger_select_frame and debugger_set_focus go back to the device.
const struct host_frame *debugger_host_frame(const struct debugger *debugger);
void debugger_select_host_frame(struct debugger *debugger, const struct host_frame *frame);

// These have no handles, and show a struct or an array as "...".
MUST_CHECK struct error *debugger_host_arguments(struct debugger *debugger, const struct host_frame *frame,
                                                 const struct host_value **values, size_t *count);
MUST_CHECK struct error *debugger_host_variables(struct debugger *debugger, const struct host_frame *frame,
                                                 const struct host_value **values, size_t *count);
// Expressions may read and write device memory. They may call functions unless a kernel is stopped.
MUST_CHECK struct error *debugger_host_evaluate(struct debugger *debugger, const struct host_frame *frame,
                                                const char *expression, const struct host_value **value);
MUST_CHECK struct error *debugger_host_children(struct debugger *debugger, const struct host_value *parent,
                                                uint64_t first, uint64_t wanted, const struct host_value **values,
                                                size_t *count);
// Gives the value as it has become.
MUST_CHECK struct error *debugger_host_assign(struct debugger *debugger, const struct host_value *target,
                                              const char *value, const char **result);

// In the selected frame, as gdb's `print` shows it. With `number` it is remembered, unless it is void.
MUST_CHECK struct error *debugger_host_print(struct debugger *debugger, const char *expression, char letter,
                                             size_t *number, struct text *value);
// Gives gdb a command of its own, in the selected frame. If it has set the program going, continue.
MUST_CHECK struct error *debugger_host_command(struct debugger *debugger, const char *command, struct text *output,
                                               bool *is_running);
