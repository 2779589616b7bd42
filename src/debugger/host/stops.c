// Handles each reason that gdb gives for a stop. Every function here whose name starts with `on_` gives whether the
// user should hear of it.
#include "debugger/host/stops.h"

#include "base/limits.h"
#include "debugger/breakpoints/logs.h"
#include "debugger/host/attaching.h"
#include "debugger/host/breakpoints.h"
#include "debugger/host/expressions.h"
#include "debugger/host/gdb_errors.h"
#include "debugger/host/process.h"
#include "debugger/host/requests.h"
#include "debugger/host/threads.h"
#include "debugger/motion/events.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "symbols/host.h"
#include "symbols/implicit.h"

static void settle_on_host(struct debugger *debugger, unsigned thread, enum host_frame_choice choice, struct stop *stop)
{
    debugger->host.is_at_stop = true;
    debugger->focus.exists = false;
    host_select_stopped_thread(debugger, thread, choice);

    // A gdb that is stuck has no frame to show.
    stop->on_host = !debugger->host.has_missed_answer;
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

// A stop of gdb's at a breakpoint.
struct breakpoint_stop {
    const struct breakpoint *named; // gdb names only the first of those at the address.
    const struct host_frame *frame;
    bool is_condition_tested; // Whether gdb could test the conditions that it was given.
};

static bool has_tested_conditions(const json_t *gdb_stop)
{
    return !gdb_failed_to_test_condition(mi_text_or(gdb_stop, "log", ""));
}

// A condition that cannot be tested counts as met, and `problem` then says why.
static bool meets_condition(struct debugger *debugger, const struct breakpoint *breakpoint,
                            const struct host_frame *frame, const char **problem)
{
    if (!breakpoint->condition || breakpoint->host.condition_rejected)
        return true;

    bool holds = true;
    struct error *error = host_test(debugger, frame, breakpoint->condition, &holds);
    if (error)
        *problem = error_to_arena(error, &debugger->stop_arena);
    return holds;
}

static bool is_hit(struct debugger *debugger, const struct breakpoint *breakpoint, const struct breakpoint_stop *at,
                   const char **problem)
{
    bool is_only_for_device = breakpoint->host.condition_rejected && breakpoint->sites.count;
    if (is_only_for_device)
        return false;
    if (breakpoint != at->named && !is_at_line_of(breakpoint, at->frame))
        return false;

    bool gdb_has_tested = breakpoint == at->named && at->is_condition_tested && !breakpoint->host.keeps_condition;
    return gdb_has_tested || meets_condition(debugger, breakpoint, at->frame, problem);
}

static bool on_breakpoint(struct debugger *debugger, const struct breakpoint_stop *at, struct stop *stop)
{
    // This is an overload in CUDA's headers, on its way to the real function.
    const struct host_frame *frame = at->frame;
    if (is_on_cuda_call(at->named) && frame->position.file && is_system_source(frame->position.file))
        return false;

    // The copying of a lambda's captures has the lambda's line, and a library may copy one many times.
    if (at->named->kind == BREAK_AT_PLACE && !at->named->place.address && is_closure_member(frame->function))
        return false;

    struct breakpoint *first = NULL;
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        const char *problem = NULL;
        if (!is_hit(debugger, breakpoint, at, &problem))
            continue;
        bool is_ignored = !hit_count(breakpoint);
        if (is_ignored)
            continue;

        if (breakpoint->log) {
            if (problem)
                notify(debugger, "The condition of breakpoint %u could not be tested. %s", breakpoint->number, problem);
            log_print_on_host(debugger, breakpoint->log, frame);
        } else if (!first) {
            first = breakpoint;
            stop->message = problem;
        }
    }
    if (!first)
        return false;

    // A catchpoint, such as one on `throw`, stops deep in a library.
    enum host_frame_choice choice = at->named->kind == BREAK_IN_GDB ? USERS_HOST_FRAME : INNERMOST_HOST_FRAME;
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

static bool on_watchpoint(struct debugger *debugger, const json_t *gdb_stop, const struct host_frame *frame,
                          struct stop *stop)
{
    struct breakpoint *breakpoint = host_find_breakpoint(debugger, watchpoint_number(gdb_stop));
    if (!breakpoint)
        return false;

    const json_t *value = json_object_get(gdb_stop, "value");
    bool has_left_scope = value == NULL;
    if (!has_left_scope) {
        bool gdb_has_tested = has_tested_conditions(gdb_stop) && !breakpoint->host.keeps_condition;
        if (!gdb_has_tested && !meets_condition(debugger, breakpoint, frame, &stop->message))
            return false;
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
    settle_on_host(debugger, frame->thread, USERS_HOST_FRAME, stop);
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

// gdb names breakpoints and watchpoints by its own numbers.
static void add_with_users_numbers(const struct debugger *debugger, const char *words, struct text *text)
{
    static const char noun_end[] = "point ";
    for (const char *noun = strstr(words, noun_end); noun; noun = strstr(words, noun_end)) {
        const char *digits = noun + strlen(noun_end);
        text_append(text, words, (size_t)(digits - words));
        words = digits;

        char *end;
        const struct breakpoint *breakpoint = host_find_breakpoint(debugger, strtoull(digits, &end, 10));
        if (breakpoint) {
            text_format(text, "%u", breakpoint->number);
            words = end;
        }
    }
    text_add(text, words);
}

// gdb could not set the program going. This takes over the error that says why.
static bool on_failure(struct debugger *debugger, struct error *error, struct stop *stop)
{
    AUTO_TEXT struct text why = {0};
    add_with_users_numbers(debugger, error->message, &why);
    const char *advice = "";
    if (gdb_lacked_debug_registers(error))
        advice =
            ". The processor watches four host places of up to 8 bytes at a time, so delete or disable a watchpoint";
    error_free(error);

    // gdb does not notice when a process dies while it is stopped.
    if (host_has_died(debugger)) {
        host_detach(debugger);
        return false;
    }

    stop->kind = STOP_INTERRUPTED_ON_HOST;
    stop->message = arena_format(&debugger->stop_arena, "because gdb cannot go on (%s)%s", text_string(&why), advice);
    settle_on_host(debugger, debugger->host.thread, USERS_HOST_FRAME, stop);
    return true;
}

static bool on_gdb_stop(struct debugger *debugger, const json_t *gdb_stop, struct stop *stop)
{
    const char *failure = mi_text(gdb_stop, "msg");
    if (failure)
        return on_failure(debugger, gdb_error(failure, mi_text_or(gdb_stop, "log", "")), stop);

    // The device reports the program's exit.
    const char *reason = mi_text_or(gdb_stop, "reason", "");
    if (starts_with(reason, "exited")) {
        host_detach(debugger);
        return false;
    }

    unsigned thread = (unsigned)mi_number(gdb_stop, "thread-id");
    struct host_frame frame = host_parse_frame(debugger, json_object_get(gdb_stop, "frame"), thread);
    struct breakpoint_stop at = {.named = host_find_breakpoint(debugger, mi_number(gdb_stop, "bkptno")),
                                 .frame = &frame,
                                 .is_condition_tested = has_tested_conditions(gdb_stop)};
    if (at.named && on_breakpoint(debugger, &at, stop))
        return true;
    if (strstr(reason, "watchpoint") && on_watchpoint(debugger, gdb_stop, &frame, stop))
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
    return error && on_failure(debugger, error, stop);
}

// Null if it can go on.
static const char *why_run_must_end(struct debugger *debugger)
{
    struct host_side *host = &debugger->host;
    if (host->gdb && gdb_has_ended(host->gdb))
        return "gdb, which was looking after its host code, has ended";

    int failure = attach_listener_failure(host->attach_listener);
    if (failure)
        return arena_format(&debugger->stop_arena, "warpstep cannot hear from it: %s", describe_errno(failure));
    return NULL;
}

bool host_attend(struct debugger *debugger, struct stop *stop)
{
    struct host_side *host = &debugger->host;
    host_serve_attach_requests(debugger);
    for (;;) {
        const char *refusal = why_run_must_end(debugger);
        if (refusal) {
            *stop = (struct stop){.kind = STOP_REFUSED, .message = refusal};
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
