// Attaches gdb to one of the program's processes, and pauses that process for it.
#pragma once

#include <sys/types.h>

#include "debugger/host/gdb.h"

struct debugger;

void host_begin_run(struct debugger *debugger);
// Call this before waiting for the program. Nobody else can wait for a process until gdb has ended.
void host_end_run(struct debugger *debugger);
// Lets go of a process that has ended. Another of the program's processes may be attached to later.
void host_detach(struct debugger *debugger);
// Frees what was known of the paused process. Call it before gdb sets the program going.
void host_forget_stop(struct debugger *debugger);

// For starting a gdb whose waits the user can interrupt.
struct gdb_owner host_gdb_owner(struct debugger *debugger);

// Attaches gdb if need be, and stops all the process's threads.
MUST_CHECK struct error *host_pause(struct debugger *debugger);
// The same, giving whether it worked. The user hears of a failure, unless gdb was already known to be unusable.
bool host_try_pause(struct debugger *debugger);
// Fails if gdb is holding the program and is stuck. Asking before a motion leaves the stop as it is.
MUST_CHECK struct error *host_check_gdb_answers(struct debugger *debugger);
// Whether the process's first thread is stopped, as it is unless gdb is running the program or one of its functions.
bool host_is_held_by_gdb(const struct debugger *debugger);
bool host_has_died(const struct debugger *debugger);

// Gives a held thread time to get to where it waits. gdb numbers frames from the innermost, so a thread that serves a
// real GPU between the user's commands must be paused at the same depth each time.
void host_let_settle(pid_t thread);
// If gdb has stopped the thread, lets only that one run and gives true. host_stop_one_thread must then follow.
bool host_run_one_thread(struct debugger *debugger, pid_t thread);
// The same for all threads. host_stop_one_thread ends this too.
bool host_run_all_threads(struct debugger *debugger);
void host_stop_one_thread(struct debugger *debugger, pid_t thread);
