// Running a warp, and what an op's handler uses to split it, to leave it or to stop it.
#pragma once

#include "engine/stop.h"
#include "engine/warp_state.h"

// Makes sure that `running` is set. Gives false if no group can run.
bool warp_choose_group(struct warp *warp);

// The same, for a copy of a warp that runs by itself. There is nothing to yield to, so it goes straight on.
bool warp_choose_group_alone(struct warp *warp);

// Runs a warp that has chosen a group, for at least one step and at most `steps`. Gives how many took effect.
uint64_t warp_run(struct warp *warp, uint64_t steps);

// Moves some of a group's lanes to a new group, which is returned.
struct group *warp_split(struct warp *warp, struct group *group, uint32_t lanes, const struct op *pc);

// Ends the running group's turn, leaving it at `pc`. Gives LEAVE.
const struct op *warp_leave(struct warp *warp, const struct op *pc);

// These stop the launch before `op` has had any effect. They give LEAVE.
const struct op *warp_stop(struct warp *warp, const struct op *op, enum launch_outcome outcome, unsigned lane);
const struct op *warp_fault(struct warp *warp, const struct op *op, unsigned lane, struct fault fault);
PRINTF_LIKE(5, 6)
const struct op *warp_fail(struct warp *warp, const struct op *op, unsigned lane, enum fault_kind kind,
                           const char *format, ...);

// An op whose effects cannot be taken back asks this first. If it gives true, the warp was running ahead, and has
// stopped to wait for its turn.
bool warp_must_wait(struct warp *warp, const struct op *op);

// These stand in front of an op's own handler. One tests the op's guard, and the other asks the `on_trap` hook.
handler_fn run_guarded, run_trap;

// The handler that an op has when no trap is set on it. A branch tests its own guard.
static inline handler_fn *op_untrapped(const struct op *op)
{
    return has_guard(op) && !op_effects(op)->jumps ? run_guarded : op->body;
}

// Those of the lanes that the op's guard lets through. The op must have one.
static inline uint32_t warp_guarded_lanes(const struct warp *warp, const struct op *op, uint32_t lanes)
{
    return lanes & (*predicate(warp, op->guard) ^ op->guard_flip);
}
