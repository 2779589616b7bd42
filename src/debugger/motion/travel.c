// Jumps to a launch, to a place in one, or back to the present. crossing.c runs from one launch into another.
#include "debugger/motion/travel.h"

#include "debugger/dumps.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/motion/reverse.h"
#include "debugger/motion/running.h"
#include "debugger/motion/warps.h"
#include "debugger/state.h"
#include "debugger/why/tree.h"
#include "device/timeline/long_replays.h"
#include "device/timeline/visit.h"
#include "engine/history.h"
#include "symbols/names.h"

const struct timeline_entry *debugger_past_launch(const struct debugger *debugger)
{
    return debugger->travel.is_in_past ? timeline_entry(debugger->device, current_entry(debugger)) : NULL;
}

bool debugger_has_earlier_launch(const struct debugger *debugger)
{
    return debugger->device && find_enterable_before(debugger, current_entry(debugger)) != NO_ENTRY;
}

char *debugger_launch_site(const struct debugger *debugger)
{
    return device_launch_site(debugger->device);
}

size_t find_enterable_before(const struct debugger *debugger, size_t end)
{
    size_t first = timeline_status(debugger->device).first_known;
    for (size_t number = end; number-- > first;)
        if (entry_can_be_entered(timeline_entry(debugger->device, number)))
            return number;
    return NO_ENTRY;
}

size_t current_entry(const struct debugger *debugger)
{
    if (debugger->travel.is_in_past)
        return past_entry(device_past(debugger->device));

    struct timeline_status status = timeline_status(debugger->device);
    return has_kernel(debugger) ? status.present : status.end;
}

struct error *need_timeline(const struct debugger *debugger)
{
    TRY(refuse_dump_file(debugger));
    if (!debugger->device && debugger->resumptions)
        return error_new("The program is not being run. History ends with the program, so stop it before that, as "
                         "with `break exit` or `catch launch end`.");

    TRY(debugger_need_run(debugger));
    if (timeline_status(debugger->device).is_kept)
        return NULL;

    if (debugger->options.run_history == RUN_HISTORY_ON)
        return error_of_kind(ERROR_NO_HISTORY, "The run's history starts with the next launch or copy.");
    static const char remedy[] = "`rerun` runs the program again to this stop, with `set history run on`.";
    if (debugger->options.run_history == RUN_HISTORY_OFF)
        return error_of_kind(ERROR_NO_HISTORY, "Earlier launches are not kept. %s", remedy);
    return error_of_kind(ERROR_NO_HISTORY,
                         "On a real GPU, earlier launches are kept only on request, since that takes time. %s", remedy);
}

struct error *refuse_in_past(const struct debugger *debugger, const char *action)
{
    if (!debugger->travel.is_in_past)
        return NULL;
    return error_new("The past is read-only, so you cannot %s. `goto present` returns to the program.", action);
}

struct error *debugger_explain_unrecorded(struct debugger *debugger, struct error *error)
{
    bool has_missed = debugger->travel.is_in_past && past_take_miss(device_past(debugger->device));
    if (!error || !has_missed)
        return error;

    struct error *longer = error_new("%s That memory was not recorded for this launch, which did not use it. The host "
                                     "can write it, and there is too much of it to look at before every launch.",
                                     error->message);
    error_free(error);
    return longer;
}

// Entering a launch

void leave_past_launch(struct debugger *debugger)
{
    if (!debugger->launch)
        return;

    if (debugger->travel.is_reordered)
        why_forget(debugger);
    focus_end_preview(debugger);
    watches_forget_launch(debugger, debugger->launch);
    step_reset(debugger, MOTION_CONTINUE);
    forget_launch(debugger);
}

void adopt_past_launch(struct debugger *debugger, struct launch *launch)
{
    debugger->launch = launch;
    debugger->faulted = false;
    debugger->travel.is_reordered = false;
    debugger->focus.exists = false;
    debugger->focus.shown = NULL;
    debugger->focus.frames.count = 0;
    debugger->host.has_selection = false;
    host_forget_launcher(debugger);
}

static struct error *check_can_enter(const struct timeline_entry *entry)
{
    if (entry_can_be_entered(entry))
        return NULL;

    AUTO_FREE char *kernel = entry->name ? demangle_shortly(entry->name) : copy_string("an unknown kernel");
    return error_new("Launch %lu, of %s, cannot be entered, because %s.", entry->launch_number, kernel,
                     entry->why_inexact ? entry->why_inexact : "it has no PTX");
}

static bool is_present_launch(const struct debugger *debugger, size_t entry)
{
    const struct travel *travel = &debugger->travel;
    bool has_focus = travel->present.launch && travel->present.focus.exists && !travel->present.focus.dump;
    if (!travel->is_in_past)
        has_focus = has_kernel(debugger);
    return has_focus && entry == timeline_status(debugger->device).present;
}

static struct error *enter_past_launch(struct debugger *debugger, size_t entry)
{
    TRY(check_can_enter(timeline_entry(debugger->device, entry)));

    // The old past lasts until the new one is ready, so that an interrupt leaves the session where it was.
    struct past *past = past_open(debugger->device);
    struct error *error = past_go_to(past, entry, &debugger->interrupt);
    if (error) {
        past_close(past);
        return error;
    }

    if (debugger->travel.is_in_past)
        leave_past_launch(debugger);
    else
        present_set_aside(debugger);
    adopt_past_launch(debugger, device_visit(debugger->device, past));
    watches_snapshot_memory(debugger);
    return NULL;
}

static void enter_present_launch(struct debugger *debugger)
{
    if (debugger->travel.is_in_past)
        present_take_up(debugger);
    focus_end_preview(debugger);
    debugger->host.has_selection = false;
    debugger->focus.shown = NULL;
}

struct error *enter_launch(struct debugger *debugger, size_t entry)
{
    if (!is_present_launch(debugger, entry))
        return enter_past_launch(debugger, entry);

    enter_present_launch(debugger);
    traps_arm(debugger);
    enter_first_segment(debugger);
    move_present_to(debugger, launch_history_start(debugger->launch));
    return NULL;
}

// Going to a launch

static bool ends_at_first_line(void *context, struct thread thread)
{
    return step_on_follow(context, thread.warp);
}

static uint32_t follows_other_lanes(void *context, const struct warp *warp)
{
    return step_other_lanes(context, warp);
}

// As `catch launch` does, but past any breakpoint. Gives false if the first thread comes to no line of the user's.
static bool run_to_first_line(struct debugger *debugger, uint64_t until)
{
    debugger->focus.exists = true;
    debugger->focus.block = (struct dim3){0};
    debugger->focus.thread = (struct dim3){0};
    step_into_launch(debugger);
    step_through_kernel(debugger, reach_from(debugger, AUTHOR_USER));

    struct launch_control control = {
        .context = debugger, .on_follow = ends_at_first_line, .until = until, .interrupt = &debugger->interrupt};
    if (debugger->step.extent != STEP_THREAD)
        control.also_follows = follows_other_lanes;

    struct launch_stop stop;
    do
        launch_run(debugger->launch, &control, &stop);
    while (stop.outcome == LAUNCH_ALARMED);
    return stop.outcome == LAUNCH_TRAPPED;
}

static struct error *find_launch(const struct debugger *debugger, uint64_t number, size_t *entry)
{
    *entry = timeline_find_launch(debugger->device, number);
    if (*entry != NO_ENTRY)
        return NULL;

    struct timeline_status status = timeline_status(debugger->device);
    uint64_t latest = 0;
    for (size_t i = status.end; i-- > status.first && !latest;)
        latest = timeline_entry(debugger->device, i)->launch_number;

    if (number && number < latest)
        return error_new("Launch %lu is from before the start of history. `info launches` lists the others.", number);
    if (!latest)
        return error_new("There has been no launch yet.");
    return error_new("There is no launch %lu: they count from 1, and the latest is %lu.", number, latest);
}

struct error *debugger_goto_launch(struct debugger *debugger, uint64_t number, struct stop *stop)
{
    size_t entry;
    TRY(need_timeline(debugger));
    TRY(find_launch(debugger, number, &entry));
    debugger->interrupt = false;
    TRY(enter_launch(debugger, entry));
    begin_moving(debugger, stop);

    // The present launch may have lost the start of its history.
    uint64_t start = launch_history_start(debugger->launch);
    const struct timeline_entry *past = debugger_past_launch(debugger);
    bool is_whole = history_is_whole(debugger);
    if (is_whole && run_to_first_line(debugger, past ? past->exact_until : TIME_UNKNOWN)) {
        move_present_to(debugger, launch_time(debugger->launch));
        debugger->focus.shown = debugger->step.shown;
    } else {
        stop_at_time(debugger, start);
    }

    step_reset(debugger, MOTION_CONTINUE);
    stop->kind = is_whole ? STOP_ARRIVED : STOP_HISTORY_START;
    stop->backwards = !is_whole;
    stop->is_at_launch_start = true;
    settle_at_stop(debugger, stop);
    return NULL;
}

// Going to a place

// If that is interrupted, the session stops where the launch has come to.
static struct error *run_past_launch_to(struct debugger *debugger, uint64_t time, struct stop *stop)
{
    struct launch_control control = {.until = time, .interrupt = &debugger->interrupt};
    struct launch_stop reached;
    replay_with_progress(debugger->device, debugger->launch, &control, &reached);
    if (!debugger->interrupt)
        return NULL;

    stop_search_interrupted(debugger, stop);
    settle_at_stop(debugger, stop);
    return error_new("Interrupted, part of the way through launch %lu.", launch_number(debugger->launch));
}

struct error *debugger_goto_place(struct debugger *debugger, struct run_place place, struct stop *stop)
{
    TRY(debugger_need_run(debugger));
    debugger->interrupt = false;
    if (place.entry == NO_ENTRY) {
        TRY(need_kernel(debugger));
        focus_end_preview(debugger);
    } else if (is_present_launch(debugger, place.entry)) {
        enter_present_launch(debugger);
    } else {
        TRY(enter_past_launch(debugger, place.entry));
    }

    begin_moving(debugger, stop);
    step_reset(debugger, MOTION_CONTINUE);
    if (debugger->travel.is_in_past && place.time > launch_time(debugger->launch))
        TRY(run_past_launch_to(debugger, place.time, stop));
    stop_at_time(debugger, place.time);
    debugger->focus.exists = true;
    error_free(debugger_set_focus(debugger, place.block, place.thread));

    stop->kind = STOP_ARRIVED;
    settle_at_stop(debugger, stop);
    return NULL;
}

// Going to the present

void stop_in_present(struct debugger *debugger, struct stop *stop)
{
    present_go_to_forward_stop(debugger);
    watches_snapshot_memory(debugger);
    step_reset(debugger, MOTION_CONTINUE);
    stop->kind = STOP_PRESENT;
    stop->on_host = debugger->stopped_on_host;
}

struct error *debugger_goto_present(struct debugger *debugger, struct stop *stop)
{
    TRY(debugger_need_run(debugger));
    debugger->interrupt = false;
    begin_moving(debugger, stop);
    if (debugger->travel.is_in_past)
        present_take_up(debugger);

    stop_in_present(debugger, stop);
    settle_at_stop(debugger, stop);
    return NULL;
}
