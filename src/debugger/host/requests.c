// Puts requests to gdb, and keeps the device running while gdb calls one of the program's functions.
#include "debugger/host/requests.h"

#include <signal.h>

#include "base/assert.h"
#include "debugger/event_loop.h"
#include "debugger/host/breakpoints.h"
#include "debugger/host/convenience.h"
#include "debugger/host/process.h"
#include "debugger/state.h"
#include "debugger/windows.h"

// An answer that takes longer than this may be waiting for the device.
enum { QUICK_ANSWER_MILLISECONDS = 20 };

static struct error *take_answer(struct debugger *debugger, enum gdb_patience patience, json_t **results,
                                 struct text *console)
{
    struct error *error = gdb_take_answer(debugger->host.gdb, patience, results, console);
    if (error_is(error, ERROR_NO_ANSWER))
        debugger->host.has_missed_answer = true;
    return error;
}

// A command that nobody waited for may have allowed calls, or made a breakpoint whose number nobody knows.
static struct error *recover_from_missed_answer(struct debugger *debugger)
{
    struct host_side *host = &debugger->host;
    TRY(gdb_send(host->gdb, "-gdb-set may-call-functions off"));
    TRY(take_answer(debugger, GDB_MUST_FINISH, NULL, NULL));

    host->has_missed_answer = false;
    host_drop_unknown_breakpoints(debugger);
    return NULL;
}

static struct error *send_command(struct debugger *debugger, const char *command)
{
    if (debugger->host.has_missed_answer)
        TRY(recover_from_missed_answer(debugger));
    return gdb_send(debugger->host.gdb, command);
}

struct error *host_ask(struct debugger *debugger, json_t **results, const char *format, ...)
{
    ASSERT(debugger->host.gdb);
    AUTO_TEXT struct text command = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&command, format, arguments);
    va_end(arguments);

    TRY(send_command(debugger, command.bytes));
    return take_answer(debugger, GDB_MUST_FINISH, results, NULL);
}

// A function that gdb has called may use CUDA, or may never return. So the device runs, with no stops, until gdb
// answers.
struct host_call {
    struct debugger *debugger;
    bool program_is_over;
};

static bool prepare_call_turn(void *context, struct device_turn *turn)
{
    struct host_call *call = context;
    struct debugger *debugger = call->debugger;
    struct host_side *host = &debugger->host;
    debugger->wake = false;
    if (gdb_await_answer(host->gdb, 0))
        return false;

    // A signal makes gdb give a call up. If it is busy with something else, or stuck, the wait for its answer sees to
    // that.
    attach_requests_dismiss(host->attach_listener);
    if (debugger->interrupt) {
        if (!host_is_held_by_gdb(debugger))
            kill(host->pid, SIGSTOP);
        return false;
    }

    if (call->program_is_over) {
        kill(host->pid, SIGKILL);
        return false;
    }
    return true;
}

static bool handle_call_event(void *context, const struct device_event *event)
{
    struct host_call *call = context;
    struct debugger *debugger = call->debugger;
    if (event->kind == DEVICE_LAUNCH_STOPS && event->stop.outcome == LAUNCH_FAULTED)
        device_abandon_launch(debugger->device, &event->stop.fault);
    else if (event->kind == DEVICE_CODE_LOADED)
        breakpoints_bind(debugger);

    if (event->finding)
        notify(debugger, "%s", event->finding->message);
    else if (event->message)
        notify(debugger, "%s", event->message);

    call->program_is_over = event->kind == DEVICE_EXITED || event->kind == DEVICE_REFUSED;
    return true;
}

static void serve_call(struct debugger *debugger)
{
    struct host_call call = {.debugger = debugger};
    struct event_loop loop = {
        .context = &call, .interrupt = &debugger->wake, .prepare = prepare_call_turn, .handle = handle_call_event};
    event_loop_run(debugger->device, &loop);
}

static struct error *check_frame(const struct debugger *debugger, const struct host_frame *frame)
{
    if (debugger->travel.is_in_past)
        return error_new("The host cannot go back, so only its lines are known at a past launch. `goto present` "
                         "returns to the program.");
    TRY(refuse_in_windows_frame(debugger));
    if (frame && frame->python.thread)
        return error_new(
            "That is not supported in a Python frame. `down` leads back to a stopped kernel, and `continue` "
            "goes on. To step through Python, use pdb, which works alongside warpstep.");
    if (!frame || frame->thread)
        return NULL;
    if (debugger->host.obstacle)
        return error_new("%s", debugger->host.obstacle);
    return error_new(
        "gdb cannot look into this frame: its thread has gone on from the launch, or is in another process.");
}

// Serving a call runs the device, which would move a launch that is under way.
bool host_can_call(const struct debugger *debugger)
{
    return debugger->host.is_at_stop && !debugger->launch;
}

struct error *host_ask_in_frame(struct debugger *debugger, struct host_request request, json_t **results,
                                struct text *console)
{
    TRY(check_frame(debugger, request.frame));
    TRY(host_pause(debugger));
    if (!request.leaves_variables)
        TRY(host_give_variables(debugger, request.frame, request.parameters));

    AUTO_TEXT struct text command = {0};
    text_add(&command, request.operation);
    if (request.frame)
        text_format(&command, " --thread %u --frame %u", request.frame->thread, request.frame->level);
    text_format(&command, " %s", request.parameters);

    bool may_call = request.may_call && host_can_call(debugger);
    if (may_call) {
        debugger->interrupt = false;
        TRY(host_ask(debugger, NULL, "-gdb-set may-call-functions on"));
    }

    struct gdb *gdb = debugger->host.gdb;
    TRY(send_command(debugger, command.bytes));
    if (may_call && !gdb_await_answer(gdb, QUICK_ANSWER_MILLISECONDS))
        serve_call(debugger);
    struct error *error = take_answer(debugger, GDB_MAY_BE_CANCELLED, results, console);
    if (!error && request.shows_warnings)
        gdb_add_warnings(gdb, console);

    // A call that stopped halfway has been unwound, so its stop means nothing.
    if (error)
        json_decref(gdb_take_stop(gdb));
    if (may_call && !gdb_is_running(gdb))
        error_free(host_ask(debugger, NULL, "-gdb-set may-call-functions off"));

    // An expression that has failed may have changed some first.
    if (!request.leaves_variables && !gdb_is_running(gdb) && !error_is(error, ERROR_NO_ANSWER))
        host_take_variables(debugger, request.frame, request.parameters);
    return error;
}

struct error *host_ask_console(struct debugger *debugger, struct host_request request, const char *command,
                               struct text *console)
{
    AUTO_ARENA struct arena arena = {0};
    request.operation = "-interpreter-exec";
    request.parameters = arena_format(&arena, "console %s", mi_quote(&arena, command));
    return host_ask_in_frame(debugger, request, NULL, console);
}

struct error *host_number(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                          uint64_t *number)
{
    AUTO_ARENA struct arena arena = {0};
    const char *cast = arena_format(&arena, "(unsigned long)(%s)", expression);
    struct host_request request = {
        .frame = frame, .operation = "-data-evaluate-expression", .parameters = mi_quote(&arena, cast)};

    json_auto_t *results = NULL;
    TRY(host_ask_in_frame(debugger, request, &results, NULL));
    *number = mi_number(results, "value");
    return NULL;
}
