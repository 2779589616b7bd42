// Going backwards. The past is replayed a stretch at a time, the latest first, noting the hits and the steps of the
// thread in focus. When a stretch has the place to stop at, it is replayed once more, as far as that.
#include "debugger/watches.h"
#include "device/inspect.h"

enum { LONGEST_TRACE = 1 << 19 }; // In steps of the launch.

struct traced_step {
    uint64_t time;
    struct call_frame call;
};

struct search {
    struct debugger *debugger;
    bool traces, has_breakpoints;
    const struct watch *written; // For `origin`.
    VEC(struct traced_step) trace;
    struct source_position line; // That the walk is in,
    struct traced_step best;     // and the earliest place so far at which it starts.
};

void travel(struct debugger *debugger, uint64_t time)
{
    launch_travel(debugger->launch, time);
    breakpoints_drop_kept(debugger);
    debugger->seen_moments.count = 0;
    VEC_PUSH(debugger->seen_moments, moment_of(time, false));
    debugger->faulted = false;
}

static bool on_trap(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time)
{
    return breakpoints_on_trap(((struct search *)context)->debugger, warp, lanes, site, time);
}

static bool on_access(void *context, struct warp *warp, const struct access *access, uint64_t time)
{
    return watches_on_access(((struct search *)context)->debugger, warp, access, time);
}

static uint32_t also_follows(void *context, const struct warp *warp)
{
    return watches_lanes(((struct search *)context)->debugger, warp);
}

static bool on_follow(void *context, struct thread thread)
{
    struct search *search = context;
    struct thread focus = focused_thread(search->debugger);
    struct traced_step step = {launch_time(search->debugger->launch)};
    watches_look(search->debugger, thread.warp);
    if (search->traces && focus.warp == thread.warp && warp_running_lanes(focus.warp) >> focus.lane & 1 &&
        thread_top_frame(focus, &step.call) && step.call.function->body)
        VEC_PUSH(search->trace, step);
    return false;
}

// Gives false if the user interrupted it.
static bool replay_until(struct search *search, uint64_t end)
{
    struct debugger *debugger = search->debugger;
    struct launch_control control = {.context = search,
                                     .on_trap = search->has_breakpoints ? on_trap : NULL,
                                     .on_follow = search->traces || watches_need_steps(debugger) ? on_follow : NULL,
                                     .followed_block = debugger->block,
                                     .followed_thread = debugger->thread,
                                     .until = end,
                                     .interrupt = &debugger->interrupt,
                                     .on_access = watches_need_accesses(debugger) ? on_access : NULL,
                                     .also_follows = watches_need_steps(debugger) ? also_follows : NULL};
    struct launch_stop stop;
    search->trace.count = 0;
    watches_refresh(debugger);
    for (launch_replay(debugger->launch, &control, &stop); stop.outcome == LAUNCH_WATCHED;
         launch_replay(debugger->launch, &control, &stop))
        watches_after_access(debugger, stop.thread.warp);
    watches_look(debugger, NULL);
    return !debugger->interrupt;
}

static void move_to_level(struct search *search, const struct stack_frame *frame)
{
    search->debugger->step.call = frame->call;
    search->debugger->step.scope = frame->scope;
    search->best.time = TIME_UNKNOWN;
}

// Whether the best place so far comes just after a call on its own line, and so is not where that line starts.
static bool follows_call(const struct search *search, const struct stack_frame *deeper, enum level level)
{
    struct scope scope = search->debugger->step.scope;
    scope.instruction = level == CALLED_DEEPER ? search->best.call.returned_from : deeper->call.instruction;
    return same_line(scope_position(scope), search->line);
}

// Takes the thread's steps from the latest back. Gives true once the best place is the start of a line.
static bool walk_lines(struct search *search, const struct traced_step *traced, struct stack_frame frame)
{
    struct step *step = &search->debugger->step;
    bool has_best = search->best.time != TIME_UNKNOWN;
    enum level level = step->scope.routine ? level_of(step, &frame) : SHALLOWER;
    bool in_prologue = frame.call.instruction < function_body_start(frame.call.function);
    if (level == SHALLOWER || (in_prologue && level != CALLED_DEEPER)) {
        if (has_best || in_prologue)
            return has_best || !frame.call.depth;
        while (frame.scope.routine->caller && step->scope.routine && frame.call.depth == step->call.depth &&
               !routine_is_within(step->scope.routine, frame.scope.routine))
            frame.scope.routine = frame.scope.routine->caller;
        move_to_level(search, &frame);
    } else if (level != SAME_LEVEL && step->motion == MOTION_REVERSE_STEP && is_worth_entering(frame.scope) &&
               !in_prologue) {
        if (has_best && !follows_call(search, &frame, level))
            return true;
        move_to_level(search, &frame);
    } else if (level == CALLED_DEEPER) {
        return false;
    }
    frame.scope.routine = step->scope.routine;
    if (is_stray(frame.scope))
        return false;
    struct source_position line = scope_position(frame.scope);
    if (search->best.time != TIME_UNKNOWN && !same_line(line, search->line))
        return frame.call.starts_line || line.file;
    search->line = line;
    search->best = frame.call.starts_line ? *traced : search->best;
    return false;
}

static bool walk(struct search *search, const struct traced_step *traced)
{
    struct step *step = &search->debugger->step;
    struct stack_frame frame = innermost_frame(search->debugger, traced->call);
    if (step->motion == MOTION_REVERSE_NEXT || step->motion == MOTION_REVERSE_STEP)
        return walk_lines(search, traced, frame);
    if (search->best.time != TIME_UNKNOWN) { // One instruction may take several steps.
        bool is_same = traced->call.instruction == step->call.instruction && traced->call.id == step->call.id;
        search->best = is_same ? *traced : search->best;
        return !is_same;
    }
    enum level level = step->scope.routine ? level_of(step, &frame) : SHALLOWER;
    if (step->motion == MOTION_REVERSE_FINISH
            ? level != SHALLOWER
            : level == CALLED_DEEPER && step->motion == MOTION_REVERSE_NEXT_INSTRUCTION)
        return false;
    move_to_level(search, &frame);
    search->best = *traced;
    return false;
}

static bool has_not_started(struct debugger *debugger, struct dim3 block)
{
    return launch_find_thread(debugger->launch, block, (struct dim3){0}, &(struct thread){0}) == BLOCK_NOT_STARTED;
}

// Leaves what it found in the debugger's hit, or else in the best place. Gives false if the user interrupted it.
static bool search_back(struct search *search)
{
    struct debugger *debugger = search->debugger;
    struct launch *launch = debugger->launch;
    const struct watch *written = search->written;
    bool goes_on = true, finished = true;
    debugger->going_back = true;
    debugger->hit.breakpoint = NULL;
    for (uint64_t end = launch_time(launch), start; goes_on && finished && !debugger->hit.breakpoint; end = start) {
        end = written && !written->launch ? launch_written_by(launch, written->address, written->type->size, end) : end;
        if ((start = launch_checkpoint_before(launch, end)) == TIME_UNKNOWN)
            break;
        start = search->traces && end - start > LONGEST_TRACE ? end - LONGEST_TRACE : start;
        launch_travel(launch, start);
        goes_on = search->traces ? !has_not_started(debugger, debugger->block)
                                 : !written || !written->launch || !has_not_started(debugger, written->block);
        finished = replay_until(search, end);
        for (size_t i = finished ? search->trace.count : 0; i-- > 0;) {
            if (walk(search, &search->trace.items[i])) {
                if (search->best.time != TIME_UNKNOWN && debugger->hit.time < search->best.time)
                    debugger->hit.breakpoint = NULL;
                goes_on = false;
                break;
            }
        }
    }
    VEC_FREE(search->trace);
    debugger->going_back = false;
    return finished;
}

// A block that the scout chose may not stop, so each time that one does not, more are taken.
static bool search_whole_launch(struct search *search)
{
    bool finished = search_back(search);
    bool is_in_one_block = search->traces || (search->written && search->written->launch);
    for (uint64_t blocks = 1; finished && !is_in_one_block && !search->debugger->hit.breakpoint &&
                              recall_last_stop(search->debugger, search->has_breakpoints, blocks);
         blocks *= 2)
        finished = search_back(search);
    return finished;
}

static void focus_on_next_to_run(struct debugger *debugger)
{
    struct launch_stop stop;
    launch_replay(debugger->launch, &(struct launch_control){.until = launch_time(debugger->launch)}, &stop);
    if (stop.outcome != LAUNCH_FINISHED)
        focus_on(debugger, stop.thread);
}

static void begin_going_back(struct debugger *debugger, enum motion motion, struct stop *stop)
{
    bool from_copy = debugger->shown_copy == BLOCK_FINISHED && motion != MOTION_REVERSE_CONTINUE;
    end_copy(debugger);
    if (from_copy)
        travel(debugger, approach(debugger, debugger->copy_end));
    struct step *step = &debugger->step;
    *step = (struct step){motion, .targets = step->targets};
    step->launch = motion == MOTION_REVERSE_CONTINUE ? NULL : debugger->launch;
    if (debugger->frames.count) {
        bool from_selected = motion == MOTION_REVERSE_NEXT || motion == MOTION_REVERSE_FINISH;
        const struct stack_frame *frame = &debugger->frames.items[from_selected ? debugger->selected : 0];
        step->call = frame->call;
        step->scope = frame->scope;
        step->first_routine = frame->scope.routine;
        step->first_depth = frame->call.depth;
    }
    begin_moving(debugger, stop);
    stop->backwards = true;
}

static void stop_interrupted(struct debugger *debugger, struct stop *stop)
{
    travel(debugger, launch_time(debugger->launch));
    focus_on_next_to_run(debugger);
    debugger->shown = NULL;
    stop->kind = STOP_INTERRUPTED;
}

struct error *go_back(struct debugger *debugger, enum motion motion, struct stop *stop)
{
    if (!debugger->has_focus || !debugger->launch)
        return error_new("No kernel is stopped. Going back works within a launch, not in host code.");
    if (debugger->shown_copy == BLOCK_NOT_STARTED && motion != MOTION_REVERSE_CONTINUE)
        return error_new("The block in focus has not started, so it has no past.");
    if (motion == MOTION_REVERSE_FINISH && debugger->selected + 1 >= debugger->frames.count)
        return error_new("\"reverse-finish\" is not meaningful in the kernel's own frame.");
    if (debugger->frames.count && !debugger->frames.items[0].position.file &&
        (motion == MOTION_REVERSE_NEXT || motion == MOTION_REVERSE_STEP))
        motion = motion == MOTION_REVERSE_NEXT ? MOTION_REVERSE_NEXT_INSTRUCTION : MOTION_REVERSE_STEP_INSTRUCTION;
    begin_going_back(debugger, motion, stop);
    breakpoints_arm(debugger);
    uint64_t now = launch_time(debugger->launch);
    struct search search = {debugger, motion != MOTION_REVERSE_CONTINUE, true, .best.time = TIME_UNKNOWN};
    if (!search_whole_launch(&search)) {
        stop_interrupted(debugger, stop);
    } else if (debugger->hit.breakpoint) {
        travel(debugger, debugger->hit.time);
        debugger->hit.breakpoint->hits++;
        report_hit(debugger, stop);
    } else if (search.best.time != TIME_UNKNOWN) {
        travel(debugger, search.best.time);
        debugger->shown = debugger->step.scope.routine;
        stop->kind = STOP_STEPPED;
    } else if (search.traces) {
        launch_travel(debugger->launch, now);
        stop->kind = STOP_HISTORY_START;
    } else {
        recall_start(debugger);
        travel(debugger, launch_history_start(debugger->launch));
        focus_on_next_to_run(debugger);
        debugger->shown = NULL;
        stop->kind = STOP_HISTORY_START;
    }
    settle_at_stop(debugger, stop);
    return NULL;
}

// For a value that the history of the launch has no write of.
static char *explain_origin(struct debugger *debugger, const struct watch *watch, const char *name)
{
    struct text text = {0};
    AUTO_FREE char *site = device_launch_site(debugger->device);
    if (watch->in_memory && !watch->launch && debugger->options.kind == ON_GPU && history_is_whole(debugger))
        text_format(&text, "This launch has not written %s. Earlier writers are not known on a real GPU.", name);
    else if (watch->in_memory && !watch->launch)
        device_describe_writer(debugger->device, watch->address, watch->type->size, name, &text);
    else if (!history_is_whole(debugger) && !in_window(watch->address, PARAMETER_WINDOW))
        text_format(&text, "Nothing has written %s since the start of history, which is partway through the launch.",
                    name);
    else if (!watch->in_memory || in_window(watch->address, PARAMETER_WINDOW))
        text_format(&text, "%s has not changed since the kernel was launched%s%s.", name, site ? " at " : "",
                    site ? site : "");
    else
        text_format(&text, "Nothing has written %s%s.", name, watch->has_frame ? " since its function was called" : "");
    return text_take(&text);
}

// From a function's first instruction.
static void back_to_call(struct debugger *debugger)
{
    struct search search = {debugger, true, .best.time = TIME_UNKNOWN};
    debugger->step = (struct step){MOTION_REVERSE_STEP_INSTRUCTION, .targets = debugger->step.targets};
    search_back(&search);
    travel(debugger, search.best.time == TIME_UNKNOWN ? launch_time(debugger->launch) : search.best.time);
}

static void find_origin(struct debugger *debugger, struct breakpoint *probe, struct stop *stop)
{
    struct watch *watch = probe->watch;
    enum block_state copy = debugger->shown_copy;
    size_t selected = debugger->selected;
    struct bookmark now = bookmark_now(debugger);
    begin_going_back(debugger, MOTION_REVERSE_CONTINUE, stop);
    if (copy == BLOCK_FINISHED && watch->launch) // Global memory is shown as it is now, and the rest as it was then.
        launch_travel(debugger->launch, approach(debugger, debugger->copy_end));

    watch->any_write = true;
    debugger->watches.count = 0;
    VEC_PUSH(debugger->watches, probe);
    bool finished = search_whole_launch(&(struct search){debugger, .written = watch, .best.time = TIME_UNKNOWN});
    debugger->watches.count = 0;
    if (!finished) {
        stop_interrupted(debugger, stop);
    } else if (debugger->hit.breakpoint && (!debugger->hit.left_scope || (watch->depth && !watch->in_memory))) {
        travel(debugger, debugger->hit.time);
        report_hit(debugger, stop);
        stop->kind = STOP_ORIGIN;
        if (debugger->hit.left_scope) {
            stop->watch.name = keep_for_stop(debugger, copy_string(probe->text));
            back_to_call(debugger);
        }
    } else {
        launch_travel(debugger->launch, approach(debugger, now));
        if (copy != BLOCK_RESIDENT)
            error_free(debugger_set_focus(debugger, debugger->block, debugger->thread));
        refresh_frames(debugger);
        debugger->selected = selected;
        stop->kind = STOP_ORIGIN_ELSEWHERE;
        stop->message = keep_for_stop(debugger, explain_origin(debugger, watch, probe->text));
        end_moving(debugger, stop);
        return;
    }
    settle_at_stop(debugger, stop);
}

// Between launches there is only the record of who wrote what.
static struct error *origin_from_host(struct debugger *debugger, const char *expression, struct watch **watch,
                                      struct stop *stop)
{
    AUTO_ARENA struct arena arena = {0};
    struct text text = {0};
    const struct type *type;
    uint64_t address;
    TRY(host_locate(debugger, expression, false, &arena, &address, &type));
    if (!device_read(debugger->device, address, &(char){0}, 1))
        return error_new("%s is not in device memory, and host code has no history.", expression);
    if (debugger->has_focus) {
        *watch = watch_of_memory(type, address);
        return NULL;
    }
    device_describe_writer(debugger->device, address, type->size, expression, &text);
    *stop = (struct stop){STOP_ORIGIN_ELSEWHERE, .on_host = true, .message = keep_for_stop(debugger, text_take(&text))};
    return NULL;
}

struct error *debugger_origin(struct debugger *debugger, const char *expression, struct stop *stop)
{
    struct watch *watch = NULL;
    TRY(debugger_host_frame(debugger) ? origin_from_host(debugger, expression, &watch, stop)
                                      : watch_create(debugger, expression, &watch));
    if (!watch)
        return NULL;
    if (!watch->in_memory && watch->knowledge != VALUE_KNOWN) {
        watch_destroy(watch);
        return error_new("%s has no value here, so it has no origin.", expression);
    }
    struct breakpoint *probe = breakpoint_create(BREAK_ON_CHANGE, expression);
    probe->watch = watch;
    debugger->interrupt = false;
    find_origin(debugger, probe, stop);
    breakpoint_free(probe);
    return NULL;
}
