// A gdb process, spoken to in MI. A thread of its own reads what it says, so that a stop can end the wait for the
// device.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/error.h"
#include "debugger/host/mi.h"

struct gdb;

// `wake` is called from that thread when the program stops, when gdb ends, and when a slow command is answered.
MUST_CHECK struct error *gdb_start(void (*wake)(void *context), void *context, struct gdb **result);
void gdb_destroy(struct gdb *gdb);
// If gdb ends by itself, this process is killed: it would run on with breakpoints in it and nobody to serve them.
void gdb_guard(struct gdb *gdb, pid_t pid);
bool gdb_has_ended(struct gdb *gdb);
bool gdb_is_running(struct gdb *gdb); // The program is, or its stop has yet to be taken.

void gdb_send(struct gdb *gdb, const char *command);
bool gdb_await_answer(struct gdb *gdb, int milliseconds); // Gives whether it has come.
// Waits for it. `results` and `console` may be null.
MUST_CHECK struct error *gdb_take_answer(struct gdb *gdb, json_t **results, struct text *console);
json_t *gdb_take_stop(struct gdb *gdb, bool waits); // Null if there is none. One with a `msg` is a failure to run.

// Starts a thread that takes no signals, which are all for the debugger's own.
void start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *context);
