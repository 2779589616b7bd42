// What the parts of the debugger's host side share, and what the rest of it asks of them.
//
// The program is warpstep's child, with its terminal. gdb attaches to one of its processes when that is first needed.
// It stops all threads or none, and is left running at a stop in a kernel until something asks about the host.
#pragma once

#include "binary/executable.h"
#include "debugger/host.h"
#include "debugger/host/attach_requests.h"
#include "debugger/host/gdb.h"

struct host_step {
    enum motion motion;
    unsigned thread, depth; // The depth counts frames from the outermost.
    char *file;
    unsigned line;
    unsigned target; // The breakpoint that stands for the place of `until` or `advance`.
};

// Device memory that has been copied to where gdb can read it.
struct staged {
    uint64_t address, offset, size;
};

struct host_side {
    struct arrivals *arrivals;
    pid_t first_pid, pid; // The latter is the process that gdb is, or would be, attached to.
    bool runs_program;    // That process is running the executable that the user named.
    struct gdb *gdb;
    char *obstacle; // Why gdb cannot be used in this run.
    json_t *news;   // A stop that came while the program was being paused.
    bool passes_crash, is_patching;
    uint64_t generation;   // The debugger's, when gdb last had its breakpoints.
    VEC(unsigned) dropped; // gdb's numbers of deleted breakpoints.
    VEC(struct executable) binaries;
    uint64_t own_start, own_end; // The code that warpstep has loaded into the process.
    struct host_step step;

    // These last until the program moves.
    bool is_at_stop; // As against a stop in a kernel.
    bool has_selection;
    struct host_frame selection;
    unsigned thread; // The current one.
    struct arena arena;
    struct number_map stacks; // By thread.
    VEC(const char *) handles;
    VEC(struct staged) staged;
    size_t staged_for_handles;
};

// process.c
void host_begin_run(struct debugger *debugger);
void host_end_run(struct debugger *debugger);
PRINTF_LIKE(3, 4)
MUST_CHECK struct error *host_ask(struct debugger *debugger, json_t **results, const char *format, ...);
// In a frame, or in none. With `may_call`, it may run the program's functions.
MUST_CHECK struct error *host_ask_in(struct debugger *debugger, const struct host_frame *frame, bool may_call,
                                     const char *operation, const char *parameters, json_t **results,
                                     struct text *console);
// Attaches if need be, and stops the program.
MUST_CHECK struct error *host_pause(struct debugger *debugger);
// Gives a held thread time to get to where it waits. gdb numbers frames from the innermost, so a thread that serves a
// real GPU between looks must be paused at the same depth each time.
void host_let_settle(pid_t thread);
void host_serve_arrivals(struct debugger *debugger);
void host_forget_stop(struct debugger *debugger);
bool host_has_died(const struct debugger *debugger);
void host_detach(struct debugger *debugger); // After the process has ended.

// binding.c
// Looks for a place in host code. Gives whether it is newly found.
bool host_bind(struct debugger *debugger, struct breakpoint *breakpoint);
void host_list_binaries(struct debugger *debugger, pid_t pid);
void host_forget_binaries(struct debugger *debugger);
bool host_binaries_use_cuda(const struct debugger *debugger);
bool is_cuda_call(const struct breakpoint *breakpoint);
void host_drop(struct debugger *debugger, struct breakpoint *breakpoint);
void host_update_breakpoints(struct debugger *debugger);
struct breakpoint *host_breakpoint(const struct debugger *debugger, uint64_t number); // By gdb's number.
// Deletes those that gdb has deleted by itself, and takes on any that a command for gdb has made.
void host_reconcile(struct debugger *debugger, const char *command);
MUST_CHECK struct error *host_check_condition(struct debugger *debugger, struct breakpoint *breakpoint,
                                              const char *condition);
MUST_CHECK struct error *host_watch(struct debugger *debugger, struct breakpoint *breakpoint, const char *expression);

// motion.c
MUST_CHECK struct error *host_step_begin(struct debugger *debugger, enum motion motion, const char *place);
void host_step_end(struct debugger *debugger);
// Deals with what gdb has to say, and sets the program going. Gives true at a stop that the user should hear of.
bool host_attend(struct debugger *debugger, struct stop *stop);
bool host_steps_into_launch(struct debugger *debugger);
// Makes the present a stop on the host, in the thread with that ID or in the current one. False if gdb cannot.
bool host_stop_here(struct debugger *debugger, pid_t pid, pid_t thread, struct stop *stop);

// frames.c
enum { HOST_THREAD_CURRENT = 0 };
struct host_stack {
    const struct host_frame *frames;
    size_t count;
};
MUST_CHECK struct error *host_print(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                    char letter, size_t *number, struct text *value);
MUST_CHECK struct error *host_command(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                      struct text *output, bool *is_running);
MUST_CHECK struct error *host_thread_with_id(struct debugger *debugger, pid_t id, unsigned *thread);
struct host_frame host_read_frame(struct debugger *debugger, const json_t *frame, unsigned thread);
void host_select_stopped(struct debugger *debugger, unsigned thread, bool users_frame);

// device_memory.c
// Rewrites an expression for gdb: the history's values and, if asked or if it names a device variable, device memory.
MUST_CHECK struct error *host_rewrite(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                      bool *stages, struct text *result);
bool host_lacks_device_memory(struct debugger *debugger, const struct error *error);
MUST_CHECK struct error *host_stage(struct debugger *debugger, uint64_t address, uint64_t size, uint64_t *copy);
void host_write_back(struct debugger *debugger, size_t first_staged);
size_t host_read(struct debugger *debugger, uint64_t address, void *bytes, size_t size);
MUST_CHECK struct error *host_number(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                     uint64_t *number);

// values.c
size_t host_remember(struct debugger *debugger, const char *text, unsigned host_number); // Gives warpstep's number.
// Where an object of the selected frame is or, with `follows`, what it points to. Its type is as the device knows it.
MUST_CHECK struct error *host_locate(struct debugger *debugger, const char *expression, bool follows,
                                     struct arena *arena, uint64_t *address, const struct type **type);
MUST_CHECK struct error *host_format(struct debugger *debugger, const struct host_frame *frame, const char *conversion,
                                     const char *expression, struct text *text);
