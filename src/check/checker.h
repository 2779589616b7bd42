// What a checker remembers across launches, and how the checks report to it.
#pragma once

#include "check/check.h"

struct checker {
    struct check_host host;
    uint64_t launches; // How many it has checked.
    struct sites *sites;

    // These are changed only by the runner whose turn it is.
    struct number_map causes;
    VEC(struct suspicion) unreported; // The new causes that checker_take_suspicion has yet to give.
};

// Counts an occurrence in each of the lanes, and raises the alarm if its cause is new. Unless the suspicion names a
// thread, it is about the first of the lanes.
void suspect(struct warp *warp, uint32_t lanes, struct suspicion suspicion);
