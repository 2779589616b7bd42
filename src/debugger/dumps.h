// A stop that is a GPU core dump: one that the running program has just caused, or a file that is the whole session.
//
// The dump's frames take the place of the engine's. Nothing in them can be changed or stepped.
#pragma once

#include "debugger/focus.h"
#include "debugger/frame.h"
#include "debugger/host/threads.h"
#include "debugger/session.h"
#include "debugger/stop.h"
#include "device/reports/dumps.h"

struct dump_view {
    struct core_dump *dump;
    struct dump_fault fault;
    const struct dump_thread *thread; // The one in focus. Null if the faulting warp had exited, and none was chosen.
    machine_frame_list frames;        // Its frames, of which there is at least one.

    pid_t pid;
    uint64_t origin[ORIGIN_DEPTH]; // Of the launch. It is empty if that is not known.

    bool is_file;                  // There is no program.
    const struct finding *finding; // Only a file's is here. It is null if nothing had faulted.
    struct arena arena;
    struct dump_view *earlier; // It is kept, because the history of values may hold its types.
};

// Null unless the present stop is a dump.
const struct dump_view *debugger_dump(const struct debugger *debugger);

// A session that has no program, and is for ever stopped at the dump in this file.
MUST_CHECK struct error *debugger_create_for_dump(const char *path, struct listener listener, struct debugger **result);
// Makes the stop of a session that is a dump's file, and tells the listener of it.
void debugger_stop_at_dump_file(struct debugger *debugger, struct stop *stop);

// Fails unless there is something to look at.
MUST_CHECK struct error *debugger_need_run_or_dump(const struct debugger *debugger);

// As debugger_focus, which also takes a dump, though then it leaves `kernel` null.
MUST_CHECK struct error *debugger_any_focus(const struct debugger *debugger, struct focus *focus);

// What a move of the focus sets out from. It is that focus or, in a dump that has none, any thread that is left.
MUST_CHECK struct error *debugger_focus_to_move(const struct debugger *debugger, struct focus *focus);
// The mangled name of the focus's kernel, in a dump.
const char *dump_focus_kernel(const struct debugger *debugger);

// The rest is for debugger/ itself.

// Takes over the dump, and puts the faulting thread in focus.
void dumps_enter(struct debugger *debugger, const struct reported_dump *reported);
void dumps_enter_file(struct debugger *debugger, struct core_dump *dump);
// The program is going on, or has ended.
void dumps_leave(struct debugger *debugger);
void dumps_release(struct debugger *debugger);

// These need a dump in focus.
MUST_CHECK struct error *dump_set_focus(struct debugger *debugger, struct dim3 block, struct dim3 thread);
// The host's lines that made the launch. There are none if it is not known which launch it was.
struct host_stack dump_launcher_stack(struct debugger *debugger);
size_t dump_find_users_frame(const struct debugger *debugger);

// Fails if the session is a dump's file.
MUST_CHECK struct error *refuse_dump_file(const struct debugger *debugger);
// Fails if the thread in focus is a dump's.
MUST_CHECK struct error *refuse_dump_in_focus(const struct debugger *debugger);
