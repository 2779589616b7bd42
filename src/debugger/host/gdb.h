// A gdb process, spoken to in MI. One command is under way at a time. A thread of its own reads what gdb says, so that
// a stop in host code can end the debugger's wait for the device.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "debugger/host/mi.h"

struct gdb;

// `wake` is called from that thread when the program stops, when gdb ends, and when a slow command is answered.
MUST_CHECK struct error *gdb_start(void (*wake)(void *context), void *context, struct gdb **result);
void gdb_destroy(struct gdb *gdb);
// If gdb ends by itself, that process is killed: it would run on with breakpoints in it and nobody to serve them.
void gdb_guard(struct gdb *gdb, pid_t pid);
bool gdb_has_ended(struct gdb *gdb);
// Whether the program is running, or has made a stop that has yet to be taken.
bool gdb_is_running(struct gdb *gdb);

void gdb_send(struct gdb *gdb, const char *command);
// Gives whether the answer has come. If it has not, the command counts as slow.
bool gdb_await_answer(struct gdb *gdb, int milliseconds);
// Waits for the answer. `results` and `console` may be null. An error has a kind from gdb_errors.h.
MUST_CHECK struct error *gdb_take_answer(struct gdb *gdb, json_t **results, struct text *console);

// Both give the program's stop, or null if there is none. A stop with a `msg` is a failure to run.
json_t *gdb_take_stop(struct gdb *gdb);
json_t *gdb_await_stop(struct gdb *gdb);
