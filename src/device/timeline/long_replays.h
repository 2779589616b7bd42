// A launch that took a real GPU a moment may take the engine minutes to run again. The user then hears how far it is.
#pragma once

#include "engine/launch.h"

struct device;

struct replay_listener {
    void *context;
    void (*progress)(void *context, const char *message);
};

void device_set_replay_listener(struct device *device, struct replay_listener listener);

// As launch_replay, and tells the listener every few seconds how many blocks have run.
void replay_with_progress(const struct device *device, struct launch *launch, const struct launch_control *control,
                          struct launch_stop *stop);
