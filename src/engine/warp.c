// Runs a warp: chooses among its groups, and calls their ops.
#include <stdarg.h>
#include <stdio.h>

#include "engine/observer.h"

static uint8_t *grow_rows(uint8_t *old, size_t old_size, size_t size)
{
    uint8_t *grown = allocate_rows(size);
    if (old)
        memcpy(grown, old, old_size);
    free(old);
    return grown;
}

void warp_reserve(struct warp *warp, const struct warp_frame *frame)
{
    uint32_t registers = frame->offset + frame->capacity, local = (uint32_t)align_up(frame->local_top, 16);
    if (registers > warp->register_capacity || !warp->registers) {
        registers = MAX(registers, warp->register_capacity + warp->register_capacity / 2);
        warp->registers = grow_rows(warp->registers, warp->register_capacity, registers);
        warp->register_capacity = registers;
    }
    if (local > warp->local_capacity) {
        uint32_t capacity = MAX(local, warp->local_capacity * 2);
        warp->local = grow_rows(warp->local, (size_t)warp->local_used * WARP_SIZE, (size_t)capacity * WARP_SIZE);
        warp->local_capacity = capacity;
    }
    warp->local_used = MAX(warp->local_used, local);
}

void warp_enter_frame(struct warp *warp, struct warp_frame *frame)
{
    warp->frame = frame;
    warp->base[BASE_FRAME] = warp->registers + frame->offset;
}

// What a thread reads before writing must not depend on which block used this memory last.
void warp_start(struct warp *warp, const struct code *code, uint32_t lanes)
{
    if (warp->local_used)
        memset(warp->local, 0, (size_t)warp->local_used * WARP_SIZE);
    warp->local_used = 0;
    warp->frames.count = 0;
    VEC_PUSH(warp->frames,
             {.code = code, .lanes = lanes, .capacity = code->register_bytes, .local_top = code->local_bytes});
    warp_reserve(warp, warp->frames.items);
    warp_enter_frame(warp, warp->frames.items);
    warp->base[BASE_CONSTANT] = constant_rows();
    warp->base[BASE_SPECIAL] = (uint8_t *)warp->specials;
    for (uint32_t i = 0; i < code->zeroed_count; i++)
        memset(row(warp, code->zeroed[i]), 0, width_bytes(slot_width(code->zeroed[i])));
    warp->groups[0] = (struct group){.pc = code->ops, .lanes = lanes};
    warp->group_count = 1;
    warp->alive = lanes;
    warp->running = NULL;
    warp->impatience = warp->barriers_reached = warp->cluster_arrived = 0;
    warp->yielded = warp->polled = warp->passes_turn = warp->frozen = warp->followed_closely = false;
    memset(warp->polled_addresses, 0, sizeof warp->polled_addresses);
    memset(warp->last_errors, 0, sizeof warp->last_errors);
    memset(warp->arrived, 0, sizeof warp->arrived);
}

void warp_copy(struct warp *to, const struct warp *from)
{
    struct block *block = to->block;
    *to = *from;
    to->block = block;
    to->registers = memcpy(allocate_rows(from->register_capacity), from->registers, from->register_capacity);
    to->local = allocate_rows((size_t)from->local_used * WARP_SIZE);
    if (from->local_used)
        memcpy(to->local, from->local, (size_t)from->local_used * WARP_SIZE);
    to->local_capacity = from->local_used;
    to->frames.items = NULL;
    VEC_RESERVE(to->frames, from->frames.count);
    memcpy(to->frames.items, from->frames.items, VEC_BYTES(from->frames));
    to->base[BASE_SPECIAL] = (uint8_t *)to->specials;
    to->running = from->running ? to->groups + (from->running - from->groups) : NULL;
    warp_enter_frame(to, &to->frames.items[to->running ? to->running->frame : 0]);
}

void warp_release(struct warp *warp)
{
    free(warp->registers);
    free(warp->local);
    VEC_FREE(warp->frames);
}

// Compares where two groups are in the innermost call that they share. Being inside a call counts as being at it.
static bool is_behind(const struct warp *warp, const struct group *a, const struct group *b)
{
    const struct warp_frame *frames = warp->frames.items, *frame_a = &frames[a->frame], *frame_b = &frames[b->frame];
    const struct op *at_a = a->pc, *at_b = b->pc;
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

static struct group *furthest_behind(struct warp *warp)
{
    struct group *best = NULL;
    for (struct group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->state == GROUP_READY && (!best || is_behind(warp, group, best)))
            best = group;
    return best;
}

// Takes in the groups that are at the chosen one's op, and finds where it will meet the next.
static void gather(struct warp *warp, struct group *chosen)
{
    for (uint32_t i = 0; i < warp->group_count; i++) {
        struct group *other = &warp->groups[i];
        if (other == chosen || other->frame != chosen->frame || other->state > GROUP_YIELDED)
            continue;
        if (other->pc == chosen->pc) {
            chosen->lanes |= other->lanes;
            *other = warp->groups[--warp->group_count];
            chosen = chosen == &warp->groups[warp->group_count] ? other : chosen;
            i--;
        } else if (other->state == GROUP_READY && other->pc < warp->limit) {
            warp->limit = other->pc;
        }
    }
    warp->running = chosen;
}

bool warp_choose_group(struct warp *warp)
{
    if (warp->running)
        return true;
    struct group *chosen = furthest_behind(warp);
    if (!chosen) {
        for (uint32_t i = 0; i < warp->group_count; i++)
            if (warp->groups[i].state == GROUP_YIELDED) {
                warp->groups[i].state = GROUP_READY;
                warp->yielded = true;
            }
        return false;
    }
    warp->limit = LEAVE;
    gather(warp, chosen);
    warp_enter_frame(warp, &warp->frames.items[warp->running->frame]);
    return true;
}

static bool stops_at_trap(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct launch_control *control = warp->runner->launch->control;
    warp->running->pc = op;
    if (!control->on_trap || !control->on_trap(control->context, warp, lanes, op->trap_site, warp_time(warp)))
        return false;
    warp_stop(warp, op, LAUNCH_TRAPPED, first_lane(lanes));
    return true;
}

static const struct op *run_closely(struct warp *warp, const struct op *op, uint32_t lanes)
{
    handler_fn *step = observer_of(warp)->step;
    do
        op = op->exec == run_trap && stops_at_trap(warp, op, lanes) ? LEAVE : step(warp, op, lanes);
    while (--warp->fuel > 0 && op < warp->limit);
    return op;
}

uint64_t warp_run(struct warp *warp, uint64_t steps)
{
    const struct runner *runner = warp->runner;
    warp->fuel = warp->fuel_given = (int64_t)steps;
    do {
        const struct op *op = warp->running->pc;
        uint32_t lanes = warp->running->lanes;
        if (UNLIKELY(warp->followed_closely))
            op = run_closely(warp, op, lanes);
        else
            do
                op = op->exec(warp, op, lanes);
            while (--warp->fuel > 0 && op < warp->limit);
        if (op != LEAVE) {
            warp->running->pc = op;
            if (op >= warp->limit)
                warp->running = NULL;
        }
    } while (warp->fuel > 0 && !runner->stopped && !warp->yielded && !warp->passes_turn && warp_choose_group(warp));
    steps = warp_uncounted_steps(warp) - runner->stopped;
    warp->fuel = warp->fuel_given = 0;
    return steps;
}

struct group *warp_split(struct warp *warp, struct group *group, uint32_t lanes, const struct op *pc)
{
    struct group *part = &warp->groups[warp->group_count++];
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

// Looking twice at one place is how a thread waits for another.
static void note_global_poll(struct cluster *cluster, uint64_t address)
{
    enum { MOST_OTHER_POLLS = 256 };
    if (address == cluster->awaited) {
        cluster->awaited_polls++;
        cluster->other_polls = 0;
    } else if (!cluster->awaited || ++cluster->other_polls > MOST_OTHER_POLLS) {
        cluster->awaited = address;
        cluster->awaited_polls = cluster->other_polls = 0;
    }
}

void warp_note_signal(struct warp *warp, uint32_t lanes, const uint64_t *addresses)
{
    struct cluster *cluster = warp->block->cluster;
    cluster->progressed = true;
    EACH_LANE(lane, cluster->awaited_polls ? lanes : 0)
        cluster->awaited_polls = addresses[lane] == cluster->awaited ? 0 : cluster->awaited_polls;
}

// A small address stands for a place that reads the clock.
void warp_note_poll(struct warp *warp, uint64_t address)
{
    warp->recent_poll = address > UINT32_MAX ? 4 : warp->recent_poll;
    if (address > UINT32_MAX && !in_window(address, SHARED_WINDOW) && !in_window(address, LOCAL_WINDOW))
        note_global_poll(warp->block->cluster, address);
    if (address == warp->polled_addresses[0] || address == warp->polled_addresses[1]) {
        warp->impatience += warp->impatience < PATIENCE ? POLL_IMPATIENCE : 0;
        warp->polled = true;
        return;
    }
    warp->polled_addresses[1] = warp->polled_addresses[0];
    warp->polled_addresses[0] = address;
}

const struct op *run_guarded(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t chosen = lanes & (*predicate(warp, op->guard) ^ op->guard_flip);
    if (!chosen)
        return op + 1;
    if (chosen == lanes || !(op->flags & OP_CONTROL))
        return op->body(warp, op, chosen);
    warp_split(warp, warp->running, lanes & ~chosen, op + 1);
    const struct op *next = op->body(warp, op, chosen);
    return next == LEAVE ? LEAVE : warp_leave(warp, next);
}

const struct op *run_trap(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return stops_at_trap(warp, op, lanes) ? LEAVE : op_untrapped(op)(warp, op, lanes);
}

const struct op *warp_stop(struct warp *warp, const struct op *op, enum launch_outcome outcome, unsigned lane)
{
    if (warp->running)
        warp->running->pc = op;
    warp->runner->stopped = true;
    warp->runner->stop.outcome = outcome;
    warp->runner->stop.thread = (struct thread){warp, lane};
    return LEAVE;
}

const struct op *warp_fault(struct warp *warp, const struct op *op, unsigned lane, struct fault fault)
{
    warp->runner->stop.fault = fault;
    warp->runner->alarm.warp = NULL;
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
