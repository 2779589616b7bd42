// Decides which hits stop the launch.
#include "debugger/breakpoints/hits.h"

#include <stdio.h>

#include "debugger/breakpoints/logs.h"
#include "debugger/state.h"
#include "engine/handover.h"
#include "symbols/names.h"

static uint64_t moment_of(const struct breakpoint *breakpoint, uint64_t time)
{
    return breakpoint->watch ? moment_after(time) : moment_before(time);
}

static bool was_seen(const struct debugger *debugger, uint64_t moment)
{
    VEC_EACH(seen, debugger->seen_moments)
        if (*seen == moment)
            return true;
    return false;
}

void hits_mark_seen(struct debugger *debugger, uint64_t time)
{
    VEC_PUSH(debugger->seen_moments, moment_before(time));
}

void hits_forget_past(struct debugger *debugger)
{
    hits_drop_kept(debugger);

    uint64_t now = moment_before(launch_time(debugger->launch));
    size_t kept = 0;
    VEC_EACH(moment, debugger->seen_moments) {
        if (*moment >= now) {
            debugger->seen_moments.items[kept] = *moment;
            kept++;
        }
    }
    debugger->seen_moments.count = kept;
}

// Kept hits

static bool is_earlier(struct bookmark a, struct bookmark b)
{
    if (a.segment.block != b.segment.block)
        return a.segment.block < b.segment.block;
    return a.time < b.time;
}

// Only a breakpoint's earliest hit is kept. The launch comes to the others again when it goes on from there.
static void keep_hit(struct debugger *debugger, const struct hit *hit)
{
    struct bookmark *kept = &hit->breakpoint->kept_hit;
    struct bookmark bookmark = {gpu_replay_status(debugger->device).segment, hit->time};
    if (kept->time == TIME_UNKNOWN || is_earlier(bookmark, *kept))
        *kept = bookmark;
}

struct kept_hits hits_kept(const struct debugger *debugger)
{
    struct kept_hits kept = {0};
    VEC_EACH(each, debugger->breakpoints) {
        const struct breakpoint *breakpoint = *each;
        struct bookmark bookmark = breakpoint->kept_hit;
        if (!breakpoint->enabled || bookmark.time == TIME_UNKNOWN)
            continue;
        if (was_seen(debugger, moment_of(breakpoint, bookmark.time)))
            continue;

        if (!kept.count || is_earlier(bookmark, kept.earliest))
            kept.earliest = bookmark;
        kept.count++;
    }
    return kept;
}

void hits_drop_kept(struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->breakpoints)
        (*breakpoint)->kept_hit.time = TIME_UNKNOWN;
}

// Offering a hit

// The lanes whose hits may stop the launch. During a step, those are only the lanes that are being stepped.
static uint32_t eligible_lanes(const struct debugger *debugger, const struct warp *warp)
{
    if (!is_stepping(debugger))
        return EVERY_LANE;

    struct thread focus = focused_thread(debugger);
    if (debugger->step.is_by_marks && dim3_equal(warp_block(warp), debugger->focus.block))
        return EVERY_LANE;
    if (focus.warp != warp)
        return 0;
    return debugger->step.extent == STEP_WARP ? EVERY_LANE : lane_bit(focus.lane);
}

bool hit_count(struct breakpoint *breakpoint)
{
    breakpoint->hits++;
    if (!breakpoint->ignore_count) {
        breakpoint->has_new_hit = true;
        return true;
    }

    breakpoint->ignore_count--;
    return false;
}

static bool accept_going_back(const struct debugger *debugger, const struct hit *hit)
{
    const struct hit *latest = &debugger->hit;
    if (!latest->breakpoint)
        return true;

    // A watchpoint's hit comes after its op, so it is later than anything that has been recorded at the same time.
    return hit->breakpoint->watch ? hit->time >= latest->time : hit->time > latest->time;
}

static bool accept_going_forwards(struct debugger *debugger, const struct hit *hit, bool is_eligible)
{
    struct breakpoint *breakpoint = hit->breakpoint;
    uint64_t moment = moment_of(breakpoint, hit->time);
    bool is_first = !debugger->hit.breakpoint;
    if (breakpoint->watch && is_first && was_seen(debugger, moment))
        return false;

    if (!is_eligible) {
        // A step of the block starts a new history, so there would be no going back to the hit.
        if (debugger->step.extent != STEP_BLOCK)
            keep_hit(debugger, hit);
        return false;
    }

    bool stops = true;
    if (!hit->left_scope) {
        bool is_ignored = !hit_count(breakpoint);
        stops = !is_ignored || hit->problem[0];
    }

    // An ignored hit during a step may be passed again on the way from a kept hit, and must not be counted twice.
    if (stops || is_stepping(debugger))
        VEC_PUSH(debugger->seen_moments, moment);
    return stops && is_first;
}

bool hit_offer(struct debugger *debugger, struct hit hit, struct warp *warp, uint32_t lanes)
{
    uint32_t eligible = lanes & eligible_lanes(debugger, warp);
    bool is_accepted;
    if (debugger->going_back)
        is_accepted = eligible && accept_going_back(debugger, &hit);
    else
        is_accepted = accept_going_forwards(debugger, &hit, eligible != 0);
    if (!is_accepted)
        return false;

    hit.block = warp_block(warp);
    hit.thread = thread_index((struct thread){warp, first_lane(eligible)});
    debugger->hit = hit;
    return true;
}

// Traps

// Offers a hit for each trap in the list whose condition matches. Gives whether one of them was accepted.
static bool offer_traps(struct debugger *debugger, const struct trap *trap, struct warp *warp, uint32_t lanes,
                        uint64_t time)
{
    bool stops = false;
    for (; trap; trap = trap->next) {
        if (trap->breakpoint->log)
            continue;
        struct condition_result result;
        uint32_t matching = trap_matching_lanes(trap, warp, lanes, &result);
        if (!matching)
            continue;

        // The lowest eligible lane takes the focus, so only a failure in that lane is reported.
        struct hit hit = {.breakpoint = trap->breakpoint, .routine = trap->routine, .time = time};
        uint32_t eligible = matching & eligible_lanes(debugger, warp);
        uint32_t lowest = eligible & -eligible;
        if (result.failed & lowest)
            snprintf(hit.problem, sizeof hit.problem, "%s", result.message);

        if (hit_offer(debugger, hit, warp, matching))
            stops = true;
    }
    return stops;
}

static const struct trap *find_matching_trap(const struct trap *trap, struct warp *warp, uint32_t lanes)
{
    struct condition_result result;
    while (trap && !trap_matching_lanes(trap, warp, lanes, &result))
        trap = trap->next;
    return trap;
}

static bool has_log_due(const struct debugger *debugger, const struct trap *trap, uint64_t time)
{
    for (; trap; trap = trap->next) {
        const struct breakpoint_log *log = trap->breakpoint->log;
        if (log && !launch_repeats(debugger->launch) && log_is_due(log, time))
            return true;
    }
    return false;
}

// Whether this is the place that a step set out from, which the user has just been looking at.
static bool is_start_of_step(const struct debugger *debugger, const struct warp *warp, uint32_t lanes)
{
    if (!is_stepping(debugger) || debugger->step.has_moved)
        return false;
    struct thread focus = focused_thread(debugger);
    return focus.warp == warp && has_lane(lanes, focus.lane);
}

bool hits_on_trap(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time)
{
    struct debugger *debugger = context;
    const struct trap *trap = find_matching_trap(site, warp, lanes);
    if (!trap)
        return false;

    // The warp is running ahead, on any thread. Saying yes makes the engine ask again when its turn comes.
    if (time == TIME_UNKNOWN)
        return true;

    if (debugger->going_back) {
        offer_traps(debugger, trap, warp, lanes, time);
        return false;
    }

    // Printing needs symbols, which the threads that run ahead may be using, so the launch must stop for it.
    if (has_log_due(debugger, trap, time)) {
        debugger->trap_to_log = trap;
        debugger->stopped_quietly = true;
        return true;
    }

    if (was_seen(debugger, moment_before(time)))
        return false;
    if (is_start_of_step(debugger, warp, lanes)) {
        hits_mark_seen(debugger, time);
        return false;
    }
    return offer_traps(debugger, trap, warp, lanes, time);
}

bool hits_test_focus(struct debugger *debugger)
{
    struct thread focus = focused_thread(debugger);
    struct call_frame call;
    thread_top_frame(focus, &call);
    uint64_t time = launch_time(debugger->launch);

    const struct trap *trap = traps_at(debugger, call);
    if (!trap) {
        // As in gdb, a breakpoint that is set here afterwards is not hit until the thread comes again.
        hits_mark_seen(debugger, time);
        return false;
    }

    if (was_seen(debugger, moment_before(time)))
        return false;
    return offer_traps(debugger, trap, focus.warp, warp_running_lanes(focus.warp), time);
}

bool catches_launch(const struct debugger *debugger, const struct breakpoint *breakpoint, enum launch_edge edge)
{
    if (breakpoint->kind != BREAK_AT_LAUNCH || breakpoint->edge != edge || !breakpoint->enabled)
        return false;
    if (launch_number(debugger->launch) < breakpoint->first_launch)
        return false;
    return !*breakpoint->text || name_matches(breakpoint->text, current_kernel(debugger)->name);
}

struct breakpoint *hits_test_launch(struct debugger *debugger, enum launch_edge edge)
{
    struct breakpoint *first = NULL;
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        if (!catches_launch(debugger, breakpoint, edge))
            continue;

        bool stops = hit_count(breakpoint);
        if (stops && !first)
            first = breakpoint;
    }
    return first;
}
