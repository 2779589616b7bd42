// Runs the work in the queue, oldest first, as far as ordering.h allows.
//
// Only one launch runs at a time. It runs until it stops, ends, or finds that all its blocks spin. A launch that spins
// may be waiting for another stream or for the host, so launches take turns in *rounds*: each later launch gets a
// turn, then the program's requests are served, and the next round starts from the front of the queue.
#pragma once

#include "device/device.h"

enum schedule_result {
    SCHEDULE_HAS_EVENT,
    SCHEDULE_BUSY, // The round is over, and a launch wants another turn.
    SCHEDULE_IDLE, // No launch can run until the program does something.
};

// Does what can be done, up to the first event of a launch or the first finding. The arguments are device_run's.
enum schedule_result scheduler_advance(struct device *device, const struct launch_control *control,
                                       const struct launch *subject, struct device_event *event);
