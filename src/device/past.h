// The blocks of a stopped launch that came before its history, because a real GPU ran some of them. They can be run
// again, on copies of the memory as it was. The program's own memory waits meanwhile, and is taken up again when the
// launch comes forward to it.
#pragma once

#include "device/device.h"

// Blocks that the engine has run in a row, by the first of them and the time of its start.
struct stretch {
    uint64_t block, time;
};

// A time that can be found again, though history has been elsewhere.
struct bookmark {
    struct stretch stretch;
    uint64_t time;
};

struct past {
    uint64_t first;         // The blocks from this to the stretch can be recalled.
    struct stretch stretch; // That which history is of.
    bool is_visited;        // It is a recalled one.
    bool may_differ;        // The kernel has atomics, which may come in another order each time.
    const char *obstacle;   // Why no more can be recalled, if it is for want of something.
};

struct past device_past(const struct device *device);
// Each error completes "because ...", and may leave the launch at the start of its latest stretch.
// Runs the blocks from `first` to before `end` on the engine, with no stops, as a new stretch.
MUST_CHECK struct error *device_recall(struct device *device, uint64_t first, uint64_t end,
                                       const atomic_bool *interrupt);
// To the start of the stretch, unless the launch is in it already.
MUST_CHECK struct error *device_return_to(struct device *device, struct stretch stretch);
// Gives the end of the last block before the stretch that may stop, or zero. Recall or return afterwards.
MUST_CHECK struct error *device_find_last_stop(struct device *device, bool at_breakpoints, bool at_watches,
                                               uint64_t *end);
// History is about to start again. A recalled stretch becomes the present, and what came after it is undone.
void device_forget_past(struct device *device);
