// Saving the launch that is about to run. To run a capture, give it to device_start in place of a program.
#pragma once

#include "capture/capture.h"
#include "device/device.h"

// Captures the launch of the last event, which must have no block under way. The capture refers to the device's memory,
// so it is valid only until the device runs again.
MUST_CHECK struct error *device_capture(struct device *device, struct capture *capture);
// Ends the events that the option `announces_launches` asked for.
void device_end_announcements(struct device *device);
