// Runs a warp: chooses among its groups of lanes, and calls their ops.
//
// Reconvergence needs no stack. Lowering lays the basic blocks out so that each comes after all that lead to it, loops
// aside. The warp then always runs the group that is furthest behind, and only until it reaches the next group, with
// which it merges. Diverged lanes thus meet again at the earliest op that they share. For example:
//
//     0  @odd bra 3      The warp splits, with the even lanes at 1 and the odd lanes at 3.
//     1  a = 1           The even lanes are behind, so they run, with 3 as their limit.
//     2  bra 4           They jump past the limit, so a group is chosen again.
//     3  a = 2           Now the odd lanes are behind, and run with 4 as their limit.
//     4  use a           Both groups are here, and go on as one.
//
// That rule alone would starve a lane that holds a lock while lanes behind it spin on the lock. So a group that seems
// to spin *yields* (polling.h), and is not chosen again until no other can run.
#include "engine/warp_run.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/observer.h"

// Compares where two groups are in the innermost call that they share. Being inside a call counts as being at it.
static bool is_behind(const struct warp *warp, const struct group *a, const struct group *b)
{
    const struct warp_frame *frames = warp->frames.items;
    const struct warp_frame *frame_a = &frames[a->frame];
    const struct warp_frame *frame_b = &frames[b->frame];
    const struct op *at_a = a->pc;
    const struct op *at_b = b->pc;

    while (frame_a != frame_b) {
        if (frame_a->depth >= frame_b->depth) {
            at_a = frame_a->call;
            frame_a = &frames[frame_a->parent];
        } else {
            at_b = frame_b->call;
            frame_b = &frames[frame_b->parent];
        }
    }
    return at_a < at_b;
}

static struct group *find_furthest_behind(struct warp *warp)
{
    struct group *best = NULL;
    for (struct group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->state == GROUP_READY && (!best || is_behind(warp, group, best)))
            best = group;
    return best;
}

// Merges one group into another. The last group fills the gap, so this gives the place where the merged one is.
static struct group *merge_groups(struct warp *warp, struct group *into, struct group *from)
{
    warp->group_count--;
    const struct group *last = &warp->groups[warp->group_count];

    into->lanes |= from->lanes;
    *from = *last;
    return into == last ? from : into;
}

// Makes a group the running one. It takes in the groups that are at its op, and its limit is where the next one is.
static void start_group(struct warp *warp, struct group *chosen)
{
    warp->limit = LEAVE;

    for (uint32_t i = 0; i < warp->group_count;) {
        struct group *other = &warp->groups[i];
        bool is_waiting = other->state > GROUP_YIELDED;
        bool can_meet = other != chosen && other->frame == chosen->frame && !is_waiting;

        if (can_meet && other->pc == chosen->pc) {
            chosen = merge_groups(warp, chosen, other);
            continue; // Another group has moved to this index.
        }
        if (can_meet && other->state == GROUP_READY && other->pc < warp->limit)
            warp->limit = other->pc;
        i++;
    }

    warp->running = chosen;
    warp_enter_frame(warp, &warp->frames.items[chosen->frame]);
}

// Every group that could run has yielded, so the warp as a whole yields. They all run again in its next turn.
static void wake_yielded_groups(struct warp *warp)
{
    for (uint32_t i = 0; i < warp->group_count; i++) {
        if (warp->groups[i].state == GROUP_YIELDED) {
            warp->groups[i].state = GROUP_READY;
            warp->yielded = true;
        }
    }
}

bool warp_choose_group(struct warp *warp)
{
    if (warp->running)
        return true;

    struct group *chosen = find_furthest_behind(warp);
    if (!chosen) {
        wake_yielded_groups(warp);
        return false;
    }
    start_group(warp, chosen);
    return true;
}

bool warp_choose_group_alone(struct warp *warp)
{
    warp->yielded = false;
    warp->passes_turn = false;
    if (warp_choose_group(warp))
        return true;
    return warp->yielded && warp_choose_group(warp);
}

static bool stops_at_trap(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct launch_control *control = warp->runner->launch->control;
    warp->running->pc = op; // The hook may ask where the warp is.
    if (!control->on_trap || !control->on_trap(control->context, warp, lanes, op->trap_site, warp_time(warp)))
        return false;

    warp_stop(warp, op, LAUNCH_TRAPPED, first_lane(lanes));
    return true;
}

// The engine's innermost loop. LEAVE is above every limit, so one comparison covers both ways of ending it.
static inline const struct op *run_ops(struct warp *warp, const struct op *op, uint32_t lanes)
{
    do {
        op = op->exec(warp, op, lanes);
        warp->fuel--;
    } while (warp->fuel > 0 && op < warp->limit);
    return op;
}

// The same loop, for a warp whose every op the observer wants to see.
static const struct op *run_ops_observed(struct warp *warp, const struct op *op, uint32_t lanes)
{
    handler_fn *step = observer_of(warp)->step;
    do {
        if (op->exec == run_trap && stops_at_trap(warp, op, lanes))
            op = LEAVE;
        else
            op = step(warp, op, lanes);
        warp->fuel--;
    } while (warp->fuel > 0 && op < warp->limit);
    return op;
}

// Runs the running group until it meets another, leaves or has no steps left.
static inline void run_group(struct warp *warp)
{
    const struct op *op = warp->running->pc;
    uint32_t lanes = warp->running->lanes;

    if (UNLIKELY(warp->followed_closely))
        op = run_ops_observed(warp, op, lanes);
    else
        op = run_ops(warp, op, lanes);
    if (op == LEAVE)
        return;

    warp->running->pc = op;
    if (op >= warp->limit)
        warp->running = NULL;
}

uint64_t warp_run(struct warp *warp, uint64_t steps)
{
    const struct runner *runner = warp->runner;
    warp->steps_given = (int64_t)steps;
    warp->fuel = (int64_t)steps;

    do {
        run_group(warp);
        if (warp->fuel <= 0 || runner->stopped || warp->yielded || warp->passes_turn)
            break;
    } while (warp_choose_group(warp));

    // The op that a warp stops at has had no effect, so it does not count.
    uint64_t done = warp_uncounted_steps(warp);
    if (runner->stopped)
        done--;

    warp->steps_given = 0;
    warp->fuel = 0;
    return done;
}

struct group *warp_split(struct warp *warp, struct group *group, uint32_t lanes, const struct op *pc)
{
    struct group *part = &warp->groups[warp->group_count];
    warp->group_count++;

    *part = (struct group){.pc = pc, .lanes = lanes, .frame = group->frame};
    group->lanes &= ~lanes;
    return part;
}

const struct op *warp_leave(struct warp *warp, const struct op *pc)
{
    warp->running->pc = pc;
    warp->running = NULL;
    return LEAVE;
}

const struct op *run_guarded(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t chosen = warp_guarded_lanes(warp, op, lanes);
    if (!chosen)
        return op + 1;
    if (chosen == lanes || !op_effects(op)->moves_lanes)
        return op->body(warp, op, chosen);

    // The op may take its lanes elsewhere or make them wait, so the rest go on as a group of their own.
    warp_split(warp, warp->running, lanes & ~chosen, op + 1);
    const struct op *next = op->body(warp, op, chosen);
    return next == LEAVE ? LEAVE : warp_leave(warp, next);
}

const struct op *run_trap(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (stops_at_trap(warp, op, lanes))
        return LEAVE;
    return op_untrapped(op)(warp, op, lanes);
}

const struct op *warp_stop(struct warp *warp, const struct op *op, enum launch_outcome outcome, unsigned lane)
{
    if (warp->running)
        warp->running->pc = op;
    runner_stop(warp->runner, outcome, (struct thread){warp, lane});
    return LEAVE;
}

const struct op *warp_fault(struct warp *warp, const struct op *op, unsigned lane, struct fault fault)
{
    warp->runner->stop.fault = fault;
    warp->runner->alarm.warp = NULL; // The fault takes the place of any alarm that the same op has raised.
    return warp_stop(warp, op, LAUNCH_FAULTED, lane);
}

const struct op *warp_fail(struct warp *warp, const struct op *op, unsigned lane, enum fault_kind kind,
                           const char *format, ...)
{
    struct fault fault = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault.detail, sizeof fault.detail, format, arguments);
    va_end(arguments);

    return warp_fault(warp, op, lane, fault);
}

bool warp_must_wait(struct warp *warp, const struct op *op)
{
    if (!warp->runner->speculation)
        return false;

    warp->runner->launch->needs_order = true;
    warp_stop(warp, op, LAUNCH_PAUSED, 0);
    return true;
}
