// Chooses the next launch in either direction, and says what is passed over.
#include "debugger/motion/crossing.h"

#include "debugger/motion/events.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/motion/travel.h"
#include "debugger/state.h"
#include "device/timeline/long_replays.h"
#include "device/timeline/visit.h"
#include "engine/handover.h"
#include "engine/history.h"
#include "engine/loading.h"
#include "engine/traps.h"
#include "symbols/names.h"

// What could stop

// Any function that is not a kernel counts as one that this kernel may call.
static bool has_site_in(const struct breakpoint *breakpoint, const struct kernel_info *kernel)
{
    VEC_EACH(site, breakpoint->sites) {
        const struct ptx_function *function = site->scope.function;
        if ((function == kernel->function || !function->is_kernel) && image_has_function(kernel->image, function))
            return true;
    }
    return false;
}

static bool could_stop_at(const struct debugger *debugger, const struct breakpoint *breakpoint, size_t number)
{
    const struct timeline_entry *entry = timeline_entry(debugger->device, number);
    const struct watch *watch = breakpoint->watch;
    if (breakpoint->kind == BREAK_AT_LAUNCH)
        return !*breakpoint->text || name_matches(breakpoint->text, entry->name);
    if (!watch)
        return has_site_in(breakpoint, kernel_describe(entry->config.kernel));

    if (watch->launch)
        return false;
    return breakpoint->kind != BREAK_ON_CHANGE ||
           timeline_entry_wrote_page(debugger->device, number, watch->address, watch->type->size);
}

static bool could_stop_in(const struct debugger *debugger, size_t number)
{
    VEC_EACH(breakpoint, debugger->breakpoints)
        if ((*breakpoint)->enabled && could_stop_at(debugger, *breakpoint, number))
            return true;
    return false;
}

// What is passed over

struct passed_launches {
    const struct timeline_entry *first;
    size_t count;
};

// Without PTX, only a watchpoint could have been expected to stop a launch.
static void note_passed(const struct debugger *debugger, struct passed_launches *passed, size_t number, bool is_wanted)
{
    const struct timeline_entry *entry = timeline_entry(debugger->device, number);
    if (!entry_is_launch(entry) || !entry->launch_number)
        return;

    VEC_EACH(each, debugger->breakpoints) {
        const struct breakpoint *breakpoint = *each;
        bool applies = entry->kind != ENTRY_CLOSED_LAUNCH || breakpoint->kind == BREAK_ON_CHANGE;
        if (breakpoint->enabled && applies && (entry->config.kernel || breakpoint->watch))
            is_wanted |= could_stop_at(debugger, breakpoint, number);
    }
    if (!is_wanted)
        return;

    if (!passed->count)
        passed->first = entry;
    passed->count++;
}

static void tell_of_passed(const struct debugger *debugger, struct passed_launches passed)
{
    const struct timeline_entry *entry = passed.first;
    if (!entry)
        return;

    AUTO_FREE char *kernel = entry->name ? demangle_shortly(entry->name) : copy_string("an unknown kernel");
    AUTO_TEXT struct text text = {0};
    text_format(&text, "%s %lu, of %s, is passed over, because %s.",
                entry->kind == ENTRY_RESUMED_LAUNCH ? "A part of launch" : "Launch", entry->launch_number, kernel,
                entry->why_inexact ? entry->why_inexact : "it has no PTX");
    if (passed.count > 1)
        text_format(&text, " So %s %zu more that cannot be entered.", passed.count == 2 ? "is" : "are",
                    passed.count - 1);
    notify(debugger, "%s", text_string(&text));
}

// For a past launch that has run as far as it can.
static void tell_of_end(const struct debugger *debugger)
{
    const struct timeline_entry *entry = debugger_past_launch(debugger);
    if (entry->exact_until != TIME_UNKNOWN) {
        notify(debugger, "The rest of launch %lu is passed over, because %s.", entry->launch_number,
               entry->why_inexact);
        return;
    }

    bool is_comparable = !entry->has_faulted && !debugger->travel.is_reordered;
    if (is_comparable && !past_launch_agrees(device_past(debugger->device)))
        notify(debugger,
               "Launch %lu has not written what it wrote the first time, because %s. Later launches have the "
               "true values.",
               entry->launch_number,
               entry->why_may_differ ? entry->why_may_differ : "something else used its memory meanwhile");
}

// Forwards

static size_t find_next_launch(const struct debugger *debugger)
{
    struct timeline_status status = timeline_status(debugger->device);
    size_t end = debugger->travel.present.focus.exists ? status.present : status.end;
    struct passed_launches passed = {0};

    size_t number = current_entry(debugger) + 1;
    for (; number < end; number++) {
        if (!entry_can_be_entered(timeline_entry(debugger->device, number)))
            note_passed(debugger, &passed, number, false);
        else if (could_stop_in(debugger, number))
            break;
    }
    tell_of_passed(debugger, passed);
    return number < end ? number : NO_ENTRY;
}

static bool is_in_forward_stops_segment(const struct debugger *debugger)
{
    return gpu_replay_status(debugger->device).segment.time == debugger->travel.forward_stop.time.segment.time;
}

// On a real GPU, a time means something only within its segment. So the launch first runs to that segment's block.
void crossing_prepare_return(struct debugger *debugger, struct launch_control *control)
{
    struct travel *travel = &debugger->travel;
    struct bookmark target = travel->forward_stop.time;
    if (!travel->awaits_segment) {
        enter_segment_of(debugger, target);
        control->until = target.time;
    } else if (!is_stepping(debugger) && target.segment.block < launch_block_count(debugger->launch)) {
        control->followed_block = launch_block_position(debugger->launch, target.segment.block);
        control->followed_thread = (struct dim3){0};
    }
}

bool crossing_reaches_segment(struct debugger *debugger, const struct warp *warp)
{
    struct travel *travel = &debugger->travel;
    uint64_t block = launch_block_number(debugger->launch, warp_block(warp));
    if (!travel->is_returning || !travel->awaits_segment || block != travel->forward_stop.time.segment.block)
        return false;

    travel->awaits_segment = false;
    debugger->stopped_quietly = true;
    return true;
}

// What could stop the present launch before the place where the user was must still do so.
static bool return_to_present(struct debugger *debugger, struct stop *stop)
{
    present_take_up(debugger);
    struct timeline_status status = timeline_status(debugger->device);
    if (!has_kernel(debugger) || status.present == status.end || !could_stop_in(debugger, status.present)) {
        watches_report_outside_changes(debugger);
        stop_in_present(debugger, stop);
        return true;
    }

    focus_end_preview(debugger);
    traps_arm(debugger);
    enter_first_segment(debugger);
    move_present_to(debugger, launch_history_start(debugger->launch));
    debugger->seen_moments.count = 0;
    debugger->focus.exists = false;
    debugger->focus.shown = NULL;
    debugger->host.has_selection = false;
    debugger->travel.is_returning = true;
    debugger->travel.awaits_segment = !is_in_forward_stops_segment(debugger);
    if (history_is_whole(debugger)) {
        watches_report_outside_changes(debugger);
        catch_launch_start(debugger);
    }
    return false;
}

bool cross_forwards(struct debugger *debugger, struct stop *stop)
{
    tell_of_end(debugger);
    size_t next = find_next_launch(debugger);
    if (next == NO_ENTRY)
        return return_to_present(debugger, stop);

    struct launch *launch;
    struct error *error =
        device_visit_later(debugger->device, next, !debugger->travel.is_reordered, &debugger->interrupt, &launch);
    if (error) {
        notify(debugger, "%s", error->message);
        error_free(error);
        present_take_up(debugger);
        stop_in_present(debugger, stop);
        return true;
    }

    adopt_past_launch(debugger, launch);
    watches_report_outside_changes(debugger);
    catch_launch_start(debugger);
    return false;
}

// Backwards

static size_t find_earlier_launch(const struct debugger *debugger, bool passes_idle)
{
    size_t end = current_entry(debugger);
    size_t found = find_enterable_before(debugger, end);
    while (passes_idle && !could_stop_in(debugger, found) && find_enterable_before(debugger, found) != NO_ENTRY)
        found = find_enterable_before(debugger, found);

    struct passed_launches passed = {0};
    for (size_t number = end; --number > found;)
        if (!entry_can_be_entered(timeline_entry(debugger->device, number)))
            note_passed(debugger, &passed, number, !passes_idle);
    tell_of_passed(debugger, passed);
    return found;
}

struct error *cross_backwards(struct debugger *debugger, bool passes_idle)
{
    size_t number = find_earlier_launch(debugger, passes_idle);
    TRY(enter_launch(debugger, number));
    if (!could_stop_in(debugger, number))
        return NULL;

    // A launch that was given up as deadlocked would spin for ever.
    const struct timeline_entry *entry = debugger_past_launch(debugger);
    struct launch_control control = {.until = entry->exact_until, .interrupt = &debugger->interrupt};
    if (entry->has_faulted && entry->duration)
        control.until = MIN(control.until, entry->duration);

    struct launch_stop end;
    replay_with_progress(debugger->device, debugger->launch, &control, &end);
    if (!debugger->interrupt)
        tell_of_end(debugger);
    return NULL;
}
