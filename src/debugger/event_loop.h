// The one loop that drives the device. It runs the program from one event to the next, for a debugging session as for
// `warpstep run`, `check` and `capture`. Each of them decides only what an event means.
#pragma once

#include "device/device.h"

// How the device is to run until its next event. The fields are the arguments of device_run.
struct device_turn {
    struct launch_control control;
    const struct launch *subject;
};

// Each hook gives whether the loop goes on. A hook that gives false may have destroyed the device.
struct event_loop {
    void *context;
    const atomic_bool *interrupt; // If set, raising it and calling device_wake brings an event soon.
    // If set, called before each turn. It may change the turn, which starts with no hooks and no time to pause at.
    bool (*prepare)(void *context, struct device_turn *turn);
    bool (*handle)(void *context, const struct device_event *event);
};

void event_loop_run(struct device *device, const struct event_loop *loop);
