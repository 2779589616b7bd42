// What mbarriers order, and whether they are fit to be used.
//
// An arrival releases into the barrier's present phase, and a wait acquires only the phases that have ended. Each wait
// that succeeds is also kept as a *sighting*. Whoever comes after a sighting comes after the asynchronous operations
// that were counted in those phases.
#pragma once

#include "check/clocks.h"
#include "engine/observer.h"

// From an mbarrier's key to what is known of it. A zeroed one is empty.
struct cluster_phases {
    struct number_map barriers;
};

// Replaces the pointers in a bitwise copy of a cluster's state with copies of its own.
void phases_unshare(struct cluster_phases *phases);
void phases_release(struct cluster_phases *phases);

// Gives whether the barriers which an access names have been initialised, visibly so, and not overwritten since.
bool phases_check_access(struct warp *warp, const struct op *op, const struct access *access);

// These take the observer's events `use_mbarrier` and `end_phase`.
void phases_use(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t key, enum mbarrier_use use);
void phases_end(struct cluster *cluster, uint32_t key);

// Phases are numbered from zero, and on through each new initialisation.
uint32_t phases_present(const struct cluster *cluster, uint32_t key);

// Gives the warp's lanes whose next step comes after the end of a phase. It stops once it has any of `wanted`.
uint32_t phases_lanes_after(const struct warp *warp, uint32_t key, uint32_t phase, enum order_strength need,
                            uint32_t wanted);
