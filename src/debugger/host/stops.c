// Handles each reason that gdb gives for a stop. Every function here whose name starts with `on_` gives whether the
// user should hear of it.
#include "debugger/host/stops.h"

#include "debugger/breakpoints/logs.h"
#include "debugger/host/attaching.h"
#include "debugger/host/breakpoints.h"
#include "debugger/host/process.h"
#include "debugger/host/requests.h"
#include "debugger/host/threads.h"
#include "debugger/motion/events.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "symbols/host.h"

static void settle_on_host(struct debugger *debugger, unsigned thread, enum host_frame_choice choice, struct stop *stop)
{
    stop->on_host = true;
    debugger->host.is_at_stop = true;
    debugger->focus.exists = false;
    host_select_stopped_thread(debugger, thread, choice);
}

bool host_stop_here(struct debugger *debugger, pid_t pid, pid_t id, struct stop *stop)
{
    struct host_side *host = &debugger->host;
    if (pid && !host->gdb)
        host->pid = pid;
    if (pid && pid != host->pid) {
        notify(debugger, "gdb is attached to another of the program's processes.");
        return false;
    }
    if (!host_try_pause(debugger))
        return false;

    unsigned thread = host->step.thread ? host->step.thread : host->thread;
    if (id)
        error_free(host_thread_with_id(debugger, id, &thread));
    settle_on_host(debugger, thread, USERS_HOST_FRAME, stop);
    return true;
}

// Breakpoints

static bool is_at_line_of(const struct breakpoint *breakpoint, const struct host_frame *frame)
{
    const struct place_name *place = &breakpoint->place;
    bool is_at_a_line = breakpoint->kind == BREAK_AT_PLACE && !place->function && !place->address;
    if (!is_at_a_line || !breakpoint->host.number || !frame->position.file)
        return false;
    return breakpoint->host.position.line == frame->position.line &&
           string_equal(base_name(place->file), base_name(frame->position.file));
}

// A condition that cannot be tested counts as met.
static bool meets_condition(struct debugger *debugger, const struct breakpoint *breakpoint,
                            const struct host_frame *frame)
{
    if (!breakpoint->condition || breakpoint->host.condition_rejected)
        return true;

    uint64_t holds = 1;
    const char *test = arena_format(&debugger->host.arena, "!!(%s)", breakpoint->condition);
    error_free(host_number(debugger, frame, test, &holds));
    return holds != 0;
}

// gdb names only the first breakpoint at an address, and has tested its condition. The others on the line are tested
// here.
static bool is_hit(struct debugger *debugger, const struct breakpoint *breakpoint, const struct breakpoint *named,
                   const struct host_frame *frame)
{
    bool is_only_for_device = breakpoint->host.condition_rejected && breakpoint->sites.count;
    if (is_only_for_device)
        return false;
    if (breakpoint == named)
        return true;
    return is_at_line_of(breakpoint, frame) && meets_condition(debugger, breakpoint, frame);
}

static bool on_breakpoint(struct debugger *debugger, const struct breakpoint *named, const struct host_frame *frame,
                          struct stop *stop)
{
    // This is an overload in CUDA's headers, on its way to the real function.
    if (is_on_cuda_call(named) && frame->position.file && is_system_source(frame->position.file))
        return false;

    struct breakpoint *first = NULL;
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        if (!is_hit(debugger, breakpoint, named, frame))
            continue;
        bool is_ignored = !hit_count(breakpoint);
        if (is_ignored)
            continue;

        if (breakpoint->log)
            log_print_on_host(debugger, breakpoint->log, frame);
        else if (!first)
            first = breakpoint;
    }
    if (!first)
        return false;

    // A catchpoint, such as one on `throw`, stops deep in a library.
    enum host_frame_choice choice = named->kind == BREAK_IN_GDB ? USERS_HOST_FRAME : INNERMOST_HOST_FRAME;
    report_breakpoint(debugger, first, stop);
    settle_on_host(debugger, frame->thread, choice, stop);
    return true;
}

// Watchpoints

// Where gdb puts the number depends on the kind of watchpoint, and on whether it has gone out of scope.
static uint64_t watchpoint_number(const json_t *gdb_stop)
{
    static const char *const kinds[] = {"wpt", "hw-rwpt", "hw-awpt"};
    uint64_t number = mi_number(gdb_stop, "wpnum");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        number += mi_number(json_object_get(gdb_stop, kinds[i]), "number");
    return number;
}

static bool on_watchpoint(struct debugger *debugger, const json_t *gdb_stop, unsigned thread, struct stop *stop)
{
    struct breakpoint *breakpoint = host_find_breakpoint(debugger, watchpoint_number(gdb_stop));
    if (!breakpoint)
        return false;

    const json_t *value = json_object_get(gdb_stop, "value");
    bool has_left_scope = value == NULL;
    if (!has_left_scope) {
        bool is_ignored = !hit_count(breakpoint);
        if (is_ignored)
            return false;
    }

    struct arena *arena = &debugger->stop_arena;
    stop->kind = has_left_scope ? STOP_WATCH_ENDED : STOP_WATCHPOINT;
    stop->breakpoint = breakpoint->number;
    stop->watch = (struct watch_report){.name = arena_format(arena, "%s", breakpoint->text),
                                        .before = mi_keep(arena, value, "old", NULL),
                                        .after = mi_keep(arena, value, "new", mi_text(value, "value"))};

    // Several may have left their scope at once, and gdb names only one.
    if (has_left_scope)
        host_reconcile_breakpoints(debugger, NULL);
    settle_on_host(debugger, thread, USERS_HOST_FRAME, stop);
    return true;
}

// Signals and failures

// The checks say more about the use of a device pointer than gdb could, once the shim's handler has seen the signal.
static bool is_left_to_checks(struct debugger *debugger, const json_t *gdb_stop, const struct host_frame *frame)
{
    if (!mi_is(gdb_stop, "signal-name", "SIGSEGV") || !(debugger->options.checks & CHECK_OF(FINDING_DEVICE_POINTER)))
        return false;

    uint64_t address = 0;
    error_free(host_number(debugger, frame, "$_siginfo._sifields._sigfault.si_addr", &address));
    return device_hides(debugger->device, address);
}

static bool on_signal(struct debugger *debugger, const json_t *gdb_stop, const struct host_frame *frame,
                      struct stop *stop)
{
    bool is_our_pause = mi_is(gdb_stop, "signal-name", "SIGSTOP");
    if (is_our_pause || debugger->host.passes_crash || is_left_to_checks(debugger, gdb_stop, frame))
        return false;

    stop->kind = STOP_SIGNAL;
    stop->message = arena_format(&debugger->stop_arena, "%s, %s", mi_text_or(gdb_stop, "signal-name", "?"),
                                 mi_text_or(gdb_stop, "signal-meaning", "?"));
    settle_on_host(debugger, frame->thread, USERS_HOST_FRAME, stop);
    return true;
}

// gdb could not set the program going.
static bool on_failure(struct debugger *debugger, const char *why, struct stop *stop)
{
    // gdb does not notice when a process dies while it is stopped.
    if (host_has_died(debugger)) {
        host_detach(debugger);
        return false;
    }

    stop->kind = STOP_INTERRUPTED_ON_HOST;
    stop->message = arena_format(&debugger->stop_arena, "because gdb cannot go on (%s)", why);
    settle_on_host(debugger, debugger->host.thread, INNERMOST_HOST_FRAME, stop);
    return true;
}

static bool on_gdb_stop(struct debugger *debugger, const json_t *gdb_stop, struct stop *stop)
{
    const char *failure = mi_text(gdb_stop, "msg");
    if (failure)
        return on_failure(debugger, failure, stop);

    // The device reports the program's exit.
    const char *reason = mi_text_or(gdb_stop, "reason", "");
    if (starts_with(reason, "exited")) {
        host_detach(debugger);
        return false;
    }

    unsigned thread = (unsigned)mi_number(gdb_stop, "thread-id");
    struct host_frame frame = host_parse_frame(debugger, json_object_get(gdb_stop, "frame"), thread);
    const struct breakpoint *breakpoint = host_find_breakpoint(debugger, mi_number(gdb_stop, "bkptno"));
    if (breakpoint && on_breakpoint(debugger, breakpoint, &frame, stop))
        return true;
    if (strstr(reason, "watchpoint") && on_watchpoint(debugger, gdb_stop, thread, stop))
        return true;
    if (string_equal(reason, "signal-received") && on_signal(debugger, gdb_stop, &frame, stop))
        return true;

    // Whatever gdb stopped for, the stepping thread may have arrived meanwhile.
    if (host_step_ends(debugger, gdb_stop, stop)) {
        settle_on_host(debugger, debugger->host.step.thread, INNERMOST_HOST_FRAME, stop);
        return true;
    }
    *stop = (struct stop){0};
    return false;
}

// The caller owns the stop. It is null if there is none.
static json_t *take_next_stop(struct host_side *host)
{
    json_t *pending = host->pending_stop;
    host->pending_stop = NULL;
    return pending ? pending : gdb_take_stop(host->gdb);
}

static bool on_nothing_to_report(struct debugger *debugger, struct stop *stop)
{
    if (gdb_is_running(debugger->host.gdb))
        return false;
    struct error *error = host_resume(debugger);
    if (!error)
        return false;

    bool is_stop = on_failure(debugger, error->message, stop);
    error_free(error);
    return is_stop;
}

bool host_attend(struct debugger *debugger, struct stop *stop)
{
    struct host_side *host = &debugger->host;
    host_serve_attach_requests(debugger);
    for (;;) {
        if (host->gdb && gdb_has_ended(host->gdb)) {
            *stop =
                (struct stop){.kind = STOP_REFUSED, .message = "gdb, which was looking after its host code, has ended"};
            debugger_kill(debugger);
            return true;
        }

        host_update_breakpoints(debugger);
        if (!host->gdb)
            return false;

        json_auto_t *gdb_stop = take_next_stop(host);
        if (!gdb_stop)
            return on_nothing_to_report(debugger, stop);
        if (on_gdb_stop(debugger, gdb_stop, stop))
            return true;
    }
}
