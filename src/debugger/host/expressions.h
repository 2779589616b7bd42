// Host expressions whose result is text, as gdb's own prompt would show it. An expression may read and
// write device memory, and may call functions unless a kernel is stopped.
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "debugger/host/gdb_frame.h"
#include "eval/expression.h"

struct debugger;

// As gdb's `print`. `number` gets the result's place in the history of values, or zero if it is void.
MUST_CHECK struct error *host_print(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                    char letter, struct text *result, size_t *number);
// The same, but the result is not remembered.
MUST_CHECK struct error *host_output(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                     char letter, struct text *result);
// Evaluates an expression only for its effects.
MUST_CHECK struct error *host_carry_out(struct debugger *debugger, const struct host_frame *frame,
                                        const char *expression);
// Appends the value as a printf conversion, such as "%ld", shows it. With a null conversion, it is as `print` shows it.
MUST_CHECK struct error *host_format(struct debugger *debugger, const struct host_frame *frame, const char *conversion,
                                     const char *expression, struct text *text);
// As gdb's `printf`. The text is a format in quotes, and its arguments.
MUST_CHECK struct error *host_printf(struct debugger *debugger, const struct host_frame *frame, const char *text,
                                     struct text *output);
// Gives the answer to a command such as "whatis ", which evaluates nothing.
MUST_CHECK struct error *host_describe_type(struct debugger *debugger, const struct host_frame *frame,
                                            const char *command, const char *expression, struct text *description);

// Gives the value as a node of warpstep's own, with the subject that reads it, whether or not it has a presenter. Both
// are valid until the program moves. An object in device memory has its device address.
MUST_CHECK struct error *host_expression_node(struct debugger *debugger, const struct host_frame *frame,
                                              const char *expression, const struct expression **node,
                                              struct subject *subject);

// Unlike host_number, these can use device memory and the history.
MUST_CHECK struct error *host_unsigned(struct debugger *debugger, const struct host_frame *frame,
                                       const char *expression, uint64_t *number);
MUST_CHECK struct error *host_test(struct debugger *debugger, const struct host_frame *frame, const char *condition,
                                   bool *holds);
// Gives the value as it would lie in memory.
MUST_CHECK struct error *host_value_bytes(struct debugger *debugger, const struct host_frame *frame,
                                          const char *expression, struct arena *arena, struct bytes *result);

// The same for text that has been rewritten already. It may make no calls.
MUST_CHECK struct error *host_rewritten_bytes(struct debugger *debugger, const struct host_frame *frame,
                                              const char *text, struct arena *arena, struct bytes *result);

// Whether gdb has given the error because it was left to read device memory by itself. The error may be null.
bool host_failed_for_device_memory(struct debugger *debugger, const struct error *error);
// gdb shows a string or a reference in device memory as an error within a value. This puts a mark in its place.
void host_mark_device_strings(struct debugger *debugger, struct text *text);
