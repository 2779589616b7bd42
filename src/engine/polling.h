// Tells when threads are waiting for others, so that those others get to run.
//
// A *poll* is a volatile or atomic read, or a read of the clock. Looking twice at one place is how a thread waits for
// another. Each backward branch adds one to a warp's `spin_count`, and each repeated poll adds far more. The group that
// takes a backward branch with the count at its limit yields. scheduler.c goes on from there to warps and clusters.
#pragma once

#include "engine/warp_state.h"

enum { PATIENCE = 1 << 18 };

// An address that fits in 32 bits stands for an instruction that reads the clock.
void warp_note_poll(struct warp *warp, uint64_t address);

// A test of an mbarrier that fails is a poll of memory, and counts as a repeated one from the first.
void warp_note_failed_wait(struct warp *warp);

// Notes an atomic or volatile write, which others may be waiting for. `addresses` is indexed by lane.
void warp_note_signal(struct warp *warp, uint32_t lanes, const uint64_t *addresses);
