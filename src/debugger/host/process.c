// Attaches gdb, pauses the program for it, and puts questions to it.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "debugger/session.h"

enum { PATIENCE_MILLISECONDS = 20 };

static void wake(void *context)
{
    ((struct debugger *)context)->wake = true;
    device_wake();
}

void host_begin_run(struct debugger *debugger)
{
    debugger->host.arrivals = arrivals_open(wake, debugger);
}

void host_forget_stop(struct debugger *debugger)
{
    struct host_side *host = &debugger->host;
    for (size_t i = 0; host->gdb && i < host->handles.count; i++)
        error_free(host_ask(debugger, NULL, "-var-delete %s", host->handles.items[i]));
    VEC_FREE(host->handles);
    VEC_FREE(host->staged);
    number_map_release(&host->stacks);
    arena_release(&host->arena);
    host->is_at_stop = host->has_selection = false;
    host->staged_for_handles = 0;
}

void host_detach(struct debugger *debugger)
{
    struct host_side *host = &debugger->host;
    gdb_destroy(host->gdb);
    json_decref(host->news);
    host->gdb = NULL;
    host->news = NULL;
    host->passes_crash = host->is_patching = false;
    host->generation = 0;
    host->own_end = 0;
    host->pid = host->first_pid;
    host_step_end(debugger);
    host_forget_stop(debugger);
    for (size_t i = debugger->breakpoints.count; i-- > 0;) {
        struct breakpoint *breakpoint = debugger->breakpoints.items[i];
        breakpoint->host.number = 0;
        if (breakpoint->kind >= BREAK_IN_GDB && !breakpoint->watch) // It was that gdb's alone.
            debugger_delete(debugger, breakpoint);
        else if (breakpoint->watch)
            breakpoint->host.exists = false;
    }
    VEC_FREE(host->dropped);
    host_forget_binaries(debugger);
}

// gdb kills the process as it ends. Until then the process could not be waited for.
void host_end_run(struct debugger *debugger)
{
    host_detach(debugger);
    arrivals_close(debugger->host.arrivals);
    free(debugger->host.obstacle);
    debugger->host = (struct host_side){0};
}

struct error *host_ask(struct debugger *debugger, json_t **results, const char *format, ...)
{
    AUTO_TEXT struct text command = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&command, format, arguments);
    va_end(arguments);
    gdb_send(debugger->host.gdb, command.bytes);
    return gdb_take_answer(debugger->host.gdb, results, NULL);
}

// A function that gdb has called may use CUDA, or may never return.
static void serve_call(struct debugger *debugger)
{
    struct host_side *host = &debugger->host;
    struct device_event event = {.kind = DEVICE_NOTICE};
    struct arrived arrived;
    for (debugger->wake = false; !gdb_await_answer(host->gdb, 0); debugger->wake = false) {
        if (atomic_exchange(&debugger->interrupt, false))
            kill(host->pid, SIGSTOP);
        while (arrivals_take(host->arrivals, &arrived))
            close(arrived.connection);
        if (event.kind == DEVICE_EXITED || event.kind == DEVICE_REFUSED) {
            kill(host->pid, SIGKILL);
            return;
        }
        device_run(debugger->device, &(struct launch_control){.until = TIME_UNKNOWN, .interrupt = &debugger->wake},
                   NULL, &event);
        if (event.kind == DEVICE_LAUNCH_STOPS && event.stop.outcome == LAUNCH_FAULTED)
            device_abandon_launch(debugger->device, &event.stop.fault);
        else if (event.kind == DEVICE_CODE_LOADED)
            breakpoints_bind(debugger);
        if (event.finding || event.message)
            notify(debugger, "%s", event.finding ? event.finding->message : event.message);
    }
}

struct error *host_ask_in(struct debugger *debugger, const struct host_frame *frame, bool may_call,
                          const char *operation, const char *parameters, json_t **results, struct text *console)
{
    if (frame && !frame->thread)
        return error_new("%s", debugger->host.obstacle ? debugger->host.obstacle
                                                       : "gdb cannot look into this frame: its thread has gone on from "
                                                         "the launch, or is in another process.");
    TRY(host_pause(debugger));
    struct gdb *gdb = debugger->host.gdb;
    AUTO_TEXT struct text command = {0};
    text_add(&command, operation);
    if (frame)
        text_format(&command, " --thread %u --frame %u", frame->thread, frame->level);
    text_format(&command, " %s", parameters);
    may_call &= debugger->host.is_at_stop && !debugger->launch;
    if (may_call) {
        debugger->interrupt = false;
        error_free(host_ask(debugger, NULL, "-gdb-set may-call-functions on"));
    }
    gdb_send(gdb, command.bytes);
    if (may_call && !gdb_await_answer(gdb, PATIENCE_MILLISECONDS))
        serve_call(debugger);
    struct error *error = gdb_take_answer(gdb, results, console);
    if (error) // A call that stopped halfway has been unwound.
        json_decref(gdb_take_stop(gdb, false));
    if (may_call && !gdb_is_running(gdb))
        error_free(host_ask(debugger, NULL, "-gdb-set may-call-functions off"));
    if (!error || !strstr(error->message, "may-call-functions is off"))
        return error;
    error_free(error);
    return error_new(
        "A host function cannot be called here, but only at a stop in host code with no kernel under way.");
}

static struct error *start_and_attach(struct debugger *debugger)
{
    static const char *const settings[] = {"confirm off",     "pagination off",           "width 0",
                                           "height 0",        "may-call-functions off",   "unwindonsignal on",
                                           "print symbol on", "print inferior-events off"};
    struct host_side *host = &debugger->host;
    TRY(gdb_start(wake, debugger, &host->gdb));
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        error_free(host_ask(debugger, NULL, "-gdb-set %s", settings[i]));
    error_free(host_ask(debugger, NULL, "-enable-pretty-printing"));
    // warpstep pauses the program with SIGSTOP, since Ctrl-C is not for the program.
    error_free(host_ask(debugger, NULL, "-interpreter-exec console \"handle SIGSTOP stop nopass\""));
    error_free(host_ask(debugger, NULL, "-interpreter-exec console \"handle SIGTSTP SIGCONT nostop noprint nopass\""));
    struct error *error = host_ask(debugger, NULL, "-target-attach %d", (int)host->pid);
    if (error) {
        AUTO_ARENA struct arena arena = {0};
        const char *why = error_to_arena(error, &arena);
        return error_new("gdb may not trace the program (%.*s). In a container, add the SYS_PTRACE capability.",
                         (int)(strcspn(why, "\n") - (why[strcspn(why, "\n") - 1] == '.')), why);
    }
    gdb_guard(host->gdb, host->pid);
    json_auto_t *stop = gdb_take_stop(host->gdb, true);
    host->thread = (unsigned)mi_number(stop, "thread-id");
    return NULL;
}

static struct error *attach(struct debugger *debugger)
{
    struct host_side *host = &debugger->host;
    if (!host->pid)
        return error_new(debugger->device ? "There is no host process to look at." : "The program is not being run.");
    struct error *error = host->obstacle ? NULL : start_and_attach(debugger);
    if (error) {
        struct text obstacle = {0};
        text_format(&obstacle, "Host code cannot be debugged, because %s Device code still can be.", error->message);
        host->obstacle = obstacle.bytes;
        gdb_destroy(host->gdb);
        host->gdb = NULL;
        error_free(error);
    }
    return host->obstacle ? error_new("%s", host->obstacle) : NULL;
}

struct error *host_pause(struct debugger *debugger)
{
    struct host_side *host = &debugger->host;
    if (!host->gdb)
        return attach(debugger);
    if (!gdb_is_running(host->gdb))
        return NULL;
    json_t *stop = gdb_take_stop(host->gdb, false);
    if (!stop) {
        kill(host->pid, SIGSTOP);
        stop = gdb_take_stop(host->gdb, true);
    }
    if (!stop)
        return error_new("gdb has ended.");
    if (mi_is(stop, "signal-name", "SIGSTOP"))
        json_decref(stop);
    else
        host->news = stop;
    return NULL;
}

static bool is_at_work(pid_t thread)
{
    AUTO_ARENA struct arena arena = {0};
    char status[512] = "";
    FILE *file = fopen(arena_format(&arena, "/proc/%d/stat", (int)thread), "re");
    if (!file)
        return false;
    const char *name_end = fgets(status, sizeof status, file) ? strrchr(status, ')') : NULL;
    fclose(file);
    return name_end && (name_end[2] == 'R' || name_end[2] == 'D');
}

void host_let_settle(pid_t thread)
{
    enum { MOST_LOOKS = 2000, MICROSECONDS_BETWEEN = 100 };
    for (int looks = 0; looks < MOST_LOOKS && is_at_work(thread); looks++)
        usleep(MICROSECONDS_BETWEEN);
}

bool host_has_died(const struct debugger *debugger)
{
    AUTO_ARENA struct arena arena = {0};
    return access(arena_format(&arena, "/proc/%d/exe", (int)debugger->host.pid), F_OK) != 0;
}

void debugger_notice_death(struct debugger *debugger)
{
    struct gdb *gdb = debugger->host.is_at_stop && !debugger->launch ? debugger->host.gdb : NULL;
    if (!gdb || !gdb_has_ended(gdb))
        return;
    notify(debugger, "gdb, which was looking after the program's host code, has ended, and the program with it.");
    debugger_kill(debugger);
}

static bool is_executable(const struct debugger *debugger, pid_t pid)
{
    AUTO_ARENA struct arena arena = {0};
    struct stat status;
    return stat(arena_format(&arena, "/proc/%d/exe", (int)pid), &status) == 0 &&
           status.st_ino == debugger->executable.status.st_ino && status.st_dev == debugger->executable.status.st_dev;
}

// gdb is for the executable that the user named or, if that is a script or a launcher, for what it starts to use CUDA.
static bool adopt(struct debugger *debugger, const struct arrived *arrived)
{
    struct host_side *host = &debugger->host;
    host->first_pid = host->first_pid ? host->first_pid : arrived->pid;
    host->pid = host->pid ? host->pid : arrived->pid;
    if (host->gdb)
        return arrived->pid == host->pid;
    bool runs_program = is_executable(debugger, arrived->pid);
    if (!runs_program && arrived->reason != ATTACH_PATCHING) {
        host_forget_binaries(debugger);
        host_list_binaries(debugger, arrived->pid);
        if (!host_binaries_use_cuda(debugger)) {
            host_forget_binaries(debugger);
            return false;
        }
    }
    host->pid = arrived->pid;
    host->runs_program = runs_program;
    return true;
}

static void serve_arrival(struct debugger *debugger, const struct arrived *arrived)
{
    struct host_side *host = &debugger->host;
    bool was_attached = host->gdb, was_obstructed = host->obstacle;
    if (!adopt(debugger, arrived))
        return;
    if (arrived->reason == ATTACH_CRASHED) {
        host->passes_crash = was_attached; // The user has seen the signal.
        struct error *error = was_attached ? NULL : host_pause(debugger);
        if (error && !was_obstructed)
            notify(debugger, "%s", error->message);
        error_free(error);
        return;
    }
    host->is_patching = arrived->reason == ATTACH_PATCHING;
    VEC_EACH(each, debugger->breakpoints) {
        if (!host->is_patching && host_bind(debugger, *each))
            debugger->listener.bound(debugger->listener.context, *each);
        if (is_cuda_call(*each))
            host->generation = 0;
    }
    host_update_breakpoints(debugger);
}

void host_serve_arrivals(struct debugger *debugger)
{
    for (struct arrived arrived; arrivals_take(debugger->host.arrivals, &arrived); close(arrived.connection))
        serve_arrival(debugger, &arrived);
}
