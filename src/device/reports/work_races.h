// Words the races between two pieces of work, and says what would have ordered them.
#pragma once

#include "check/footprint.h"
#include "device/transfers.h"

struct work;

enum work_sort { WORK_KERNEL, WORK_LIBRARY_CALL, WORK_COPY, WORK_FILL, WORK_CONDITION, WORK_ALLOCATION, WORK_FREE };

// What a report needs of a piece of work. It lasts as long as the process.
struct work_summary {
    enum work_sort sort;
    const char *kernel; // Its name as the user writes it, or null if the work is not a launch.
    const uint64_t *origin;
    uint64_t stream;
    uint32_t gpu;
    enum early_return early_return;
};

struct work_race {
    const struct work_summary *earlier, *later;
    const struct touch *earlier_touch, *later_touch;
    uint64_t address;
    bool is_in_one_graph;
    bool is_dependent_launch; // The later work ends after the earlier, but may start before that has ended.
};

struct work_summary summarize_work(const struct work *work);

// The work is the later side, and has just run.
void report_work_race(struct work *work, const struct work_race *race);
