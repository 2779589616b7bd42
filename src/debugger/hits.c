// What it means when a thread reaches a breakpoint or a watchpoint.
//
// A step must leave the focus where it is, so a hit by another thread during one does not stop it. That hit is *kept*:
// the next `continue` rewinds the launch to it, and so shows it with the values that it had.
#include <stdio.h>

#include "debugger/session.h"
#include "engine/handover.h"

// A lane whose condition cannot be tested stops too, so that no hit is lost in silence.
uint32_t matching_lanes(const struct trap *trap, struct warp *warp, uint32_t lanes, struct condition_result *result)
{
    result->holds = trap->problem ? 0 : lanes;
    result->failed = lanes & ~result->holds;
    if (trap->problem)
        snprintf(result->message, sizeof result->message, "%s", trap->problem);
    else if (trap->condition)
        condition_test(trap->condition, warp, warp_running_frame(warp), lanes, result);
    return result->holds | result->failed;
}

static bool was_seen(const struct debugger *debugger, uint64_t moment)
{
    VEC_EACH(seen, debugger->seen_moments)
        if (*seen == moment)
            return true;
    return false;
}

// Those whose hits may stop the launch.
static uint32_t eligible_lanes(const struct debugger *debugger, const struct warp *warp)
{
    if (!is_stepping(debugger))
        return EVERY_LANE;
    struct thread focus = focused_thread(debugger);
    return focus.warp != warp ? 0 : debugger->step.extent == STEP_WARP ? EVERY_LANE : 1U << focus.lane;
}

bool count_hit(struct breakpoint *breakpoint)
{
    breakpoint->hits++;
    if (!breakpoint->ignore_count)
        return true;
    breakpoint->ignore_count--;
    return false;
}

static bool is_before(struct bookmark a, struct bookmark b)
{
    return b.time == TIME_UNKNOWN ||
           (a.stretch.block != b.stretch.block ? a.stretch.block < b.stretch.block : a.time < b.time);
}

bool offer_hit(struct debugger *debugger, struct hit hit, struct warp *warp, uint32_t lanes)
{
    struct breakpoint *breakpoint = hit.breakpoint;
    uint64_t moment = moment_of(hit.time, breakpoint->watch);
    uint32_t eligible = lanes & eligible_lanes(debugger, warp);
    if (!debugger->going_back && breakpoint->watch && !debugger->hit.breakpoint && was_seen(debugger, moment))
        return false;
    if (!eligible && !debugger->going_back && debugger->step.extent != STEP_BLOCK) {
        struct bookmark kept = {device_past(debugger->device).stretch, hit.time};
        breakpoint->kept = is_before(kept, breakpoint->kept) ? kept : breakpoint->kept;
    }
    if (!eligible)
        return false;
    if (debugger->going_back) {
        if (debugger->hit.breakpoint && debugger->hit.time >= hit.time + (breakpoint->watch != NULL))
            return false;
    } else {
        bool stops = hit.left_scope || count_hit(breakpoint) || hit.problem[0];
        if (stops || is_stepping(debugger))
            VEC_PUSH(debugger->seen_moments, moment);
        if (!stops || debugger->hit.breakpoint)
            return false;
    }
    hit.block = warp_block(warp);
    hit.thread = thread_index((struct thread){warp, (unsigned)__builtin_ctz(eligible)});
    debugger->hit = hit;
    return true;
}

static bool take_hits(struct debugger *debugger, const struct trap *trap, struct warp *warp, uint32_t lanes,
                      uint64_t time)
{
    bool stops = false;
    for (; trap; trap = trap->next) {
        struct condition_result result;
        uint32_t matching = trap->breakpoint->log ? 0 : matching_lanes(trap, warp, lanes, &result);
        if (!matching)
            continue;
        struct hit hit = {trap->breakpoint, trap->routine, .time = time};
        uint32_t eligible = matching & eligible_lanes(debugger, warp);
        if (result.failed & eligible & -eligible)
            snprintf(hit.problem, sizeof hit.problem, "%s", result.message);
        stops |= offer_hit(debugger, hit, warp, matching);
    }
    return stops;
}

bool breakpoints_on_trap(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time)
{
    struct debugger *debugger = context;
    struct condition_result result;
    const struct trap *trap = site;
    while (trap && !matching_lanes(trap, warp, lanes, &result))
        trap = trap->next;
    if (!trap || time == TIME_UNKNOWN)
        return trap != NULL;
    if (debugger->going_back) {
        take_hits(debugger, trap, warp, lanes, time);
        return false;
    }
    for (const struct trap *other = trap; other; other = other->next) {
        if (other->breakpoint->log && !launch_repeats(debugger->launch) && log_is_due(other->breakpoint->log, time)) {
            debugger->logging = trap; // Printing needs symbols, which the threads that run ahead may be using.
            return debugger->stopped_quietly = true;
        }
    }
    if (was_seen(debugger, moment_of(time, false)))
        return false;
    struct thread focus = focused_thread(debugger);
    if (is_stepping(debugger) && !debugger->step.has_moved && focus.warp == warp && lanes >> focus.lane & 1) {
        VEC_PUSH(debugger->seen_moments, moment_of(time, false)); // The user has been looking at this very place.
        return false;
    }
    return take_hits(debugger, trap, warp, lanes, time);
}

bool breakpoints_hit_by_focus(struct debugger *debugger)
{
    struct thread focus = focused_thread(debugger);
    struct call_frame call;
    thread_top_frame(focus, &call);
    uint64_t time = launch_time(debugger->launch);
    const struct trap *trap = breakpoints_at(debugger, call);
    if (!trap) // One set here afterwards is not hit until the thread comes again, as in gdb.
        VEC_PUSH(debugger->seen_moments, moment_of(time, false));
    return trap && !was_seen(debugger, moment_of(time, false)) &&
           take_hits(debugger, trap, focus.warp, warp_running_lanes(focus.warp), time);
}

struct breakpoint *breakpoints_hit_by_launch(struct debugger *debugger)
{
    const char *kernel = kernel_describe(launch_describe(debugger->launch)->kernel)->function->name;
    struct breakpoint *first = NULL;
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        if (breakpoint->kind == BREAK_AT_LAUNCH && breakpoint->enabled &&
            (!*breakpoint->text || name_matches(breakpoint->text, kernel)) && count_hit(breakpoint) && !first)
            first = breakpoint;
    }
    return first;
}

struct bookmark breakpoints_kept(const struct debugger *debugger, unsigned *count)
{
    struct bookmark earliest = {.time = TIME_UNKNOWN};
    *count = 0;
    VEC_EACH(each, debugger->breakpoints) {
        const struct breakpoint *breakpoint = *each;
        if (breakpoint->enabled && breakpoint->kept.time != TIME_UNKNOWN &&
            !was_seen(debugger, moment_of(breakpoint->kept.time, breakpoint->watch))) {
            earliest = is_before(breakpoint->kept, earliest) ? breakpoint->kept : earliest;
            ++*count;
        }
    }
    return earliest;
}

void breakpoints_drop_kept(struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->breakpoints)
        (*breakpoint)->kept.time = TIME_UNKNOWN;
}
