// Gives gdb's errors their kinds. gdb reports a failure only as a sentence, so this is the one place that reads those
// sentences. Everything else tests the kind.
#pragma once

#include "base/error.h"

// The error has gdb's message, unless that would tell the user to change a setting that is warpstep's to keep.
// `log` has the warnings that came before the message, which may hold the real reason.
MUST_CHECK struct error *gdb_error(const char *message, const char *log);
MUST_CHECK struct error *gdb_ended_error(const char *log);

// If gdb could not read memory, gives the address. The error may be null.
bool gdb_error_address(const struct error *error, uint64_t *address);
// Finds such an error within the text of a value, as in "<error: Cannot access memory at address 0x7f00>". Null if
// there is none.
const char *gdb_find_unread(const char *text, uint64_t *address, size_t *length);
// An older gdb does not give the address.
bool gdb_left_value_unread(const char *text);
// Whether the user has given up the command, or the wait for it.
bool gdb_was_interrupted(const struct error *error);
bool gdb_was_not_permitted(const struct error *error);
bool gdb_found_other_tracer(const struct error *error);
bool gdb_lacked_debug_registers(const struct error *error);
// gdb stops at a breakpoint whose condition it cannot test, and says so only in a warning.
bool gdb_failed_to_test_condition(const char *log);
