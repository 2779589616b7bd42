// Rewrites a host expression so that gdb can evaluate it. gdb knows neither warpstep's history of values, nor where a
// device variable really is, nor how to reach device memory.
//
// Each object in device memory is staged (staging.h), and its text is replaced by text that names the copy. If `d` is
// a device pointer, "d[3] + 1" becomes "(*(typeof(&(d[3])))0x7f00) + 1". The text is parsed only far enough to find its
// operands, and gdb is asked for their addresses, sizes and types.
#pragma once

#include "base/text.h"
#include "debugger/host/gdb_frame.h"

struct debugger;
struct expression;

struct rewrite_options {
    bool stages;          // Looking for device memory takes several questions to gdb for each operand.
    bool may_call;        // The calls that lead to it may be made. They are then left out of the result.
    bool wants_only_type; // So a device variable needs no memory.

    // If the whole expression is a value that gdb cannot name, such as `shape(t)`, this gets it, and the text is of no
    // use. If it is null, such an expression is an error.
    const struct expression **own_value;
};

MUST_CHECK struct error *host_rewrite(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                      struct rewrite_options options, struct text *result);

// The first device variable or reference to the history in the text, which gdb by itself would take for something else.
// Null if there is none. With a null frame, a local variable of the same name counts too.
const char *host_find_mistaken_word(struct debugger *debugger, const struct host_frame *frame, const char *text,
                                    struct arena *arena);
