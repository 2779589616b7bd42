// Saving the launch that is about to run. device_start runs a capture as it would a program.
#pragma once

#include "capture/capture.h"
#include "device/device.h"

// Of the launch of the last event, which must have no block under way. The capture refers to the device's memory, so it
// is good until the device runs again.
MUST_CHECK struct error *device_capture(struct device *device, struct capture *capture);
// Ends the events that `announces_launches` asked for.
void device_end_announcements(struct device *device);
