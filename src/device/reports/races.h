// Words the races that involve a whole piece of work: with work in another stream, or with the host.
#pragma once

#include "check/check.h"

struct kept_guard;
struct process;
struct request;
struct work;

// The earlier side of such a race.
struct racing_work {
    const char *kernel; // Its name as the user writes it, or null if the work is not a launch.
    bool is_library_call;
    site_id site; // The kernel's line.
    const uint64_t *origin;
    bool writes;
};

// `own` is the touch by which the work that has just run clashes with the other, at this address.
void report_stream_race(struct work *work, const struct touch *own, struct racing_work other, uint64_t address);
// The request is the REQUEST_HOST_FAULT that broke the guard.
void report_host_race(struct process *process, const struct request *fault, const struct kept_guard *broken);
