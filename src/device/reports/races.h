// Words the races between a whole piece of work and the host.
#pragma once

#include "check/check.h"

struct draft;
struct kept_guard;
struct process;
struct request;

// The earlier side of such a race.
struct racing_work {
    const char *kernel; // Its name as the user writes it, or null if the work is not a launch.
    bool is_library_call;
    site_id site; // The kernel's line.
    const uint64_t *origin;
    bool writes;
};

// A kernel has two places, its own line and that of its launch. Other work has only the line of its call.
void add_places_of(struct draft *draft, struct racing_work other);

// The request is the REQUEST_HOST_FAULT that broke the guard.
void report_host_race(struct process *process, const struct request *fault, const struct kept_guard *broken);
