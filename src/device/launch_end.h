// Lets a debugger stop at the end of a launch, and look into it or go back into it from there. Both functions are about
// the launch that ran last.
#pragma once

#include <stdbool.h>

struct device;

// Says beforehand whether it will stop there. A real GPU must then keep what is needed to run the blocks again.
void device_expect_stop_at_end(struct device *device, bool will_stop);

// Call this when the launch has just finished. It is then stopped like any other, and not destroyed when the device
// next runs. It goes on from wherever its history has been left, and finishes again.
void device_hold_finished_launch(struct device *device);
