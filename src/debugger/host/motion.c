// Runs and steps host code. gdb forgets a step at any stop, even one that the user never sees, so the step is kept here
// and taken up again from wherever its thread then is.
#include "debugger/session.h"
#include "device/inspect.h"
#include "symbols/host.h"

static struct error *stack_depth(struct debugger *debugger, unsigned thread, unsigned *depth)
{
    json_auto_t *results = NULL;
    TRY(host_ask(debugger, &results, "-stack-info-depth --thread %u", thread));
    *depth = (unsigned)mi_number(results, "depth");
    return NULL;
}

void host_step_end(struct debugger *debugger)
{
    struct host_step *step = &debugger->host.step;
    struct breakpoint *target = step->target ? debugger_find_breakpoint(debugger, step->target) : NULL;
    if (target)
        debugger_delete(debugger, target);
    free(step->file);
    *step = (struct host_step){0};
}

// The place may be on either side, so a breakpoint that the user never sees stands for it.
static struct error *aim_at(struct debugger *debugger, const char *place)
{
    const struct breakpoint *made;
    TRY(debugger_break(debugger, place, NULL, false, &made));
    struct breakpoint *breakpoint = debugger_find_breakpoint(debugger, made->number);
    breakpoint->number = debugger->host.step.target = UINT32_MAX;
    debugger->breakpoints_made--;
    return breakpoint->why_pending ? error_new("%s", breakpoint->why_pending) : NULL;
}

struct error *host_step_begin(struct debugger *debugger, enum motion motion, const char *place)
{
    const struct host_frame *frame = debugger_host_frame(debugger);
    unsigned depth;
    if (motion > MOTION_ADVANCE)
        return error_new("Warps and blocks are stepped in a kernel, and this is host code.");
    TRY(host_ask_in(debugger, frame, false, "-stack-info-frame", "", NULL, NULL));
    TRY(stack_depth(debugger, frame->thread, &depth));
    depth -= frame->level;
    if (motion == MOTION_FINISH && depth == 1)
        return error_new("\"finish\" is not meaningful in the outermost frame.");
    debugger->host.step =
        (struct host_step){place ? (depth > 1 ? MOTION_FINISH : MOTION_CONTINUE) : motion, frame->thread, depth,
                           frame->position.file ? copy_string(frame->position.file) : NULL, frame->position.line};
    struct error *error = place ? aim_at(debugger, place) : NULL;
    if (error)
        host_step_end(debugger);
    return error;
}

bool host_steps_into_launch(struct debugger *debugger)
{
    const struct ptx_function *kernel = kernel_describe(launch_describe(debugger->launch)->kernel)->function;
    const char *file =
        kernel->line_count ? ptx_file_name(kernel->module, kernel->module->lines.items[kernel->first_line].file) : NULL;
    struct host_caller launcher = device_launcher(debugger->device, NULL);
    unsigned thread = debugger->host.step.thread;
    if (debugger->host.step.motion != MOTION_STEP || !file || is_system_source(file))
        return false;
    if (launcher.thread && launcher.pid == debugger->host.pid)
        error_free(host_thread_with_id(debugger, launcher.thread, &thread));
    return thread == debugger->host.step.thread;
}

static struct error *go(struct debugger *debugger)
{
    static const char *const operations[] = {[MOTION_NEXT] = "next",
                                             [MOTION_STEP] = "step",
                                             [MOTION_NEXT_INSTRUCTION] = "next-instruction",
                                             [MOTION_STEP_INSTRUCTION] = "step-instruction",
                                             [MOTION_FINISH] = "finish",
                                             [MOTION_UNTIL] = "until"};
    const struct host_step *step = &debugger->host.step;
    unsigned depth = 0;
    host_forget_stop(debugger);
    error_free(step->motion == MOTION_CONTINUE ? NULL : stack_depth(debugger, step->thread, &depth));
    if (!depth) // There is no step, or its thread has ended.
        return host_ask(debugger, NULL, "-exec-continue");
    if (depth <= step->depth)
        return host_ask(debugger, NULL, "-exec-%s --thread %u --frame 0", operations[step->motion], step->thread);
    return host_ask(debugger, NULL, "-exec-finish --thread %u --frame %u", step->thread,
                    depth - step->depth - (step->motion != MOTION_FINISH));
}

static bool settle(struct debugger *debugger, unsigned thread, bool users_frame, struct stop *stop)
{
    stop->on_host = debugger->host.is_at_stop = true;
    debugger->has_focus = false;
    host_select_stopped(debugger, thread, users_frame);
    return true;
}

bool host_stop_here(struct debugger *debugger, pid_t pid, pid_t id, struct stop *stop)
{
    struct host_side *host = &debugger->host;
    bool was_obstructed = host->obstacle;
    host->pid = pid && !host->gdb ? pid : host->pid;
    struct error *error = pid && pid != host->pid ? error_new("gdb is attached to another of the program's processes.")
                                                  : host_pause(debugger);
    unsigned thread = host->step.thread ? host->step.thread : host->thread;
    if (error && !was_obstructed)
        notify(debugger, "%s", error->message);
    error_free(error ? error : id ? host_thread_with_id(debugger, id, &thread) : NULL);
    return !error && settle(debugger, thread, true, stop);
}

static bool is_at_same_place(const struct breakpoint *a, const struct breakpoint *b, const struct host_frame *frame)
{
    return a == b || (b->host.number && b->kind == BREAK_AT_PLACE && !b->place.function && frame->position.file &&
                      b->host.position.line == frame->position.line && !b->place.address &&
                      string_equal(base_name(b->place.file), base_name(frame->position.file)));
}

// gdb names only the first breakpoint at an address, so the others at its line are tried here.
static bool on_breakpoint(struct debugger *debugger, const struct breakpoint *named, const struct host_frame *frame,
                          struct stop *stop)
{
    struct breakpoint *first = NULL;
    if (is_cuda_call(named) && frame->position.file && is_system_source(frame->position.file))
        return false; // An overload in CUDA's headers, on its way to the real one.
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        uint64_t holds = true;
        if (!is_at_same_place(named, breakpoint, frame) || (breakpoint->host.lost_condition && breakpoint->sites.count))
            continue;
        if (breakpoint != named && breakpoint->condition && !breakpoint->host.lost_condition)
            error_free(host_number(debugger, frame,
                                   arena_format(&debugger->host.arena, "!!(%s)", breakpoint->condition), &holds));
        if (!holds || !count_hit(breakpoint))
            continue;
        if (breakpoint->log)
            log_print_on_host(debugger, breakpoint->log, frame);
        else if (!first)
            first = breakpoint;
    }
    if (first)
        report_breakpoint(debugger, first, stop);
    return first;
}

static const char *kept_text(struct debugger *debugger, const json_t *tuple, const char *name)
{
    return mi_text(tuple, name) ? keep_for_stop(debugger, copy_string(mi_text(tuple, name))) : NULL;
}

static bool on_watchpoint(struct debugger *debugger, const json_t *news, struct stop *stop)
{
    const json_t *value = json_object_get(news, "value");
    uint64_t number = mi_number(news, "wpnum");
    for (size_t i = 0; i < 3; i++)
        number += mi_number(json_object_get(news, (const char *[]){"wpt", "hw-rwpt", "hw-awpt"}[i]), "number");
    struct breakpoint *breakpoint = host_breakpoint(debugger, number);
    if (!breakpoint || (value && !count_hit(breakpoint)))
        return false;
    stop->kind = value ? STOP_WATCHPOINT : STOP_WATCH_ENDED;
    stop->breakpoint = breakpoint->number;
    stop->watch =
        (struct watch_report){keep_for_stop(debugger, copy_string(breakpoint->text)), kept_text(debugger, value, "old"),
                              kept_text(debugger, value, mi_text(value, "new") ? "new" : "value")};
    if (!value) // gdb names only one of those that have ended.
        host_reconcile(debugger, NULL);
    return true;
}

// The checks say more about a device pointer than gdb could, once the shim's handler has seen the signal.
static bool is_left_to_checks(struct debugger *debugger, const json_t *news, const struct host_frame *frame)
{
    uint64_t address = 0;
    if (!mi_is(news, "signal-name", "SIGSEGV") || !(debugger->options.checks & CHECK_OF(FINDING_DEVICE_POINTER)))
        return false;
    error_free(host_number(debugger, frame, "$_siginfo._sifields._sigfault.si_addr", &address));
    return device_hides(debugger->device, address);
}

static bool on_signal(struct debugger *debugger, const json_t *news, const struct host_frame *frame, struct stop *stop)
{
    if (mi_is(news, "signal-name", "SIGSTOP") || debugger->host.passes_crash ||
        is_left_to_checks(debugger, news, frame))
        return false;
    stop->kind = STOP_SIGNAL;
    stop->message = arena_format(&debugger->stop_arena, "%s, %s", kept_text(debugger, news, "signal-name"),
                                 kept_text(debugger, news, "signal-meaning"));
    return true;
}

// CUDA's and the system's functions are stepped over, as are nvcc's launch stubs.
static bool ends_step(struct debugger *debugger, const json_t *news, struct stop *stop)
{
    struct host_step *step = &debugger->host.step;
    json_auto_t *results = NULL;
    unsigned depth = 0;
    error_free(step->motion == MOTION_CONTINUE ? NULL : stack_depth(debugger, step->thread, &depth));
    if (!depth)
        return false;
    error_free(host_ask(debugger, &results, "-stack-info-frame --thread %u --frame 0", step->thread));
    struct host_frame frame = host_read_frame(debugger, json_object_get(results, "frame"), step->thread);
    bool has_stepped = mi_is(news, "reason", "end-stepping-range") || mi_is(news, "reason", "location-reached");
    bool is_elsewhere = frame.position.file && (!step->file || frame.position.line != step->line ||
                                                !string_equal(frame.position.file, step->file));
    stop->kind = STOP_STEPPED;
    stop->new_routine = depth != step->depth;
    if (depth < step->depth && !step->file && frame.position.file && is_system_source(frame.position.file)) {
        step->motion = MOTION_FINISH; // From cudaMalloc, past the template that called it.
        step->depth = depth;

        return false;
    }
    if (step->motion == MOTION_FINISH && !step->target && depth < step->depth && mi_text(news, "gdb-result-var")) {
        stop->returned_on_host = kept_text(debugger, news, "return-value");
        stop->returned_number = host_remember(debugger, stop->returned_on_host ? stop->returned_on_host : "",
                                              (unsigned)strtoul(mi_text(news, "gdb-result-var") + 1, NULL, 10));
    }
    if (step->motion == MOTION_FINISH || depth < step->depth)
        return depth < step->depth;
    if (step->motion == MOTION_STEP_INSTRUCTION || step->motion == MOTION_NEXT_INSTRUCTION)
        return has_stepped || mi_is(news, "reason", "function-finished");
    return depth > step->depth ? step->motion == MOTION_STEP && frame.is_users && !mi_text(news, "signal-name")
                               : has_stepped || is_elsewhere;
}

static bool on_failure(struct debugger *debugger, const char *why, struct stop *stop)
{
    if (host_has_died(debugger)) { // While it was stopped, which gdb does not notice.
        host_detach(debugger);
        return false;
    }
    stop->kind = STOP_INTERRUPTED_ON_HOST;
    stop->message = arena_format(&debugger->stop_arena, "because gdb cannot go on (%s)", why);
    return settle(debugger, debugger->host.thread, false, stop);
}

static bool on_news(struct debugger *debugger, const json_t *news, struct stop *stop)
{
    const char *reason = mi_text(news, "reason") ? mi_text(news, "reason") : "";
    unsigned thread = (unsigned)mi_number(news, "thread-id");
    if (mi_text(news, "msg"))
        return on_failure(debugger, mi_text(news, "msg"), stop);
    if (starts_with(reason, "exited")) {
        host_detach(debugger);
        return false;
    }
    struct host_frame frame = host_read_frame(debugger, json_object_get(news, "frame"), thread);
    const struct breakpoint *breakpoint = host_breakpoint(debugger, mi_number(news, "bkptno"));
    bool is_event = breakpoint && breakpoint->kind == BREAK_IN_GDB;
    if (breakpoint && on_breakpoint(debugger, breakpoint, &frame, stop))
        return settle(debugger, thread, is_event, stop);
    if (strstr(reason, "watchpoint") && on_watchpoint(debugger, news, stop))
        return settle(debugger, thread, true, stop);
    if (string_equal(reason, "signal-received") && on_signal(debugger, news, &frame, stop))
        return settle(debugger, thread, true, stop);
    if (ends_step(debugger, news, stop))
        return settle(debugger, debugger->host.step.thread, false, stop);
    *stop = (struct stop){0};
    return false;
}

bool host_attend(struct debugger *debugger, struct stop *stop)
{
    struct host_side *host = &debugger->host;
    host_serve_arrivals(debugger);
    for (;;) {
        if (host->gdb && gdb_has_ended(host->gdb)) {
            *stop = (struct stop){STOP_REFUSED, .message = "gdb, which was looking after its host code, has ended"};
            debugger_kill(debugger);
            return true;
        }
        host_update_breakpoints(debugger);
        if (!host->gdb)
            return false;

        json_auto_t *news = host->news ? host->news : gdb_take_stop(host->gdb, false);
        host->news = NULL;
        if (!news)
            break;
        if (on_news(debugger, news, stop))
            return true;
    }
    struct error *error = gdb_is_running(host->gdb) ? NULL : go(debugger);
    AUTO_ARENA struct arena arena = {0};
    return error && on_failure(debugger, error_to_arena(error, &arena), stop);
}
