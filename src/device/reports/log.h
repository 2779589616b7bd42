// All the findings of a run. Two that have the same cause are one finding, with a count.
#pragma once

#include "base/map.h"
#include "device/findings.h"
#include "symbols/ownership.h"

struct finding_cause;

// A zeroed log is empty.
struct finding_log {
    struct number_map by_cause;           // It owns every finding, including those that are suppressed.
    struct number_map by_calls, by_lines; // Groups of findings, by those parts of their causes.
    struct number_map by_cure;            // Races, by each of their causes' cures.
    VEC(struct finding *) shown;          // In the order that they were first seen.
    VEC(struct finding *) unreported;     // Each is waiting to become a DEVICE_FOUND event.
    size_t suppressed_count;
    struct arena text; // The findings' strings and stacks.

    // What places.c has learnt of the program.
    struct ownership ownership;
    struct number_map host_places; // By process and origin.
};

// Takes over the lists of `candidate`, and gives the log's finding for its cause. That is news unless the cause was
// known already or the filter suppresses it. The count is left to the caller.
struct finding *finding_log_add(struct finding_log *log, const struct finding_filter *filter, struct finding candidate,
                                const struct finding_cause *cause, bool *is_news);
// Stops showing a finding. Its cause stays known, so it does not come back.
void finding_log_withdraw(struct finding_log *log, const struct finding *finding);

void finding_log_announce(struct finding_log *log, struct finding *finding);
// Gives the oldest finding that has been announced and not taken, or null.
const struct finding *finding_log_take_unreported(struct finding_log *log);

static inline bool finding_log_has_unreported(const struct finding_log *log)
{
    return log->unreported.count > 0;
}

void finding_log_release(struct finding_log *log);
