// A gdb process, spoken to in MI. One command is under way at a time. A thread of its own reads what gdb says, so that
// a stop in host code can end the debugger's wait for the device.
//
// The user can interrupt any wait for gdb. If gdb then does nothing for a moment, the wait fails with ERROR_NO_ANSWER,
// and so does each later one, until gdb comes back to life. It is sent nothing more until it has answered.
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "base/error.h"
#include "debugger/host/mi.h"

struct gdb;

struct gdb_owner {
    // It is called from that thread when the program stops, when gdb ends, and when a slow command is answered.
    void (*wake)(void *context);
    void *context;
    const atomic_bool *interrupt;     // The user has asked for a stop.
    const atomic_uint *interruptions; // How often they have.
};

MUST_CHECK struct error *gdb_start(struct gdb_owner owner, struct gdb **result);
// It kills the guarded process too.
void gdb_destroy(struct gdb *gdb);
// If gdb ends by itself, that process is killed: it would run on with breakpoints in it and nobody to serve them.
void gdb_guard(struct gdb *gdb, pid_t pid);
bool gdb_has_ended(struct gdb *gdb);
bool gdb_is_stuck(struct gdb *gdb);
// Whether the program is running, or has made a stop that has yet to be taken.
bool gdb_is_running(struct gdb *gdb);
// Gives ERROR_NO_ANSWER again if some wait has failed since the last call.
MUST_CHECK struct error *gdb_take_failed_wait(struct gdb *gdb);

// What an interrupt does to a command that gdb is working on.
enum gdb_patience { GDB_MUST_FINISH, GDB_MAY_BE_CANCELLED };

MUST_CHECK struct error *gdb_send(struct gdb *gdb, const char *command);
// Gives whether the answer has come. If it has not, the command counts as slow.
bool gdb_await_answer(struct gdb *gdb, int milliseconds);
// Waits for the answer. `results` and `console` may be null. An error has a kind from gdb_errors.h.
MUST_CHECK struct error *gdb_take_answer(struct gdb *gdb, enum gdb_patience patience, json_t **results,
                                         struct text *console);
// Appends the warnings that the last command gave.
void gdb_add_warnings(struct gdb *gdb, struct text *text);

// A stop with a `msg` is a failure to run. Its `log` has the warnings that gdb gave while the program ran.

// Null if there is none.
json_t *gdb_take_stop(struct gdb *gdb);
MUST_CHECK struct error *gdb_await_stop(struct gdb *gdb, json_t **stop);
