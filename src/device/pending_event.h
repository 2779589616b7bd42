// An event that came up while the device served a request or planned a launch. It waits here until device_run can
// return it. There is room for one, so the device reads no more requests while one is waiting.
#pragma once

#include "base/text.h"
#include "device/device.h"

struct pending_event {
    bool is_raised;
    enum device_event_kind kind;
    struct text message;
};

// Replaces any event that is waiting.
PRINTF_LIKE(3, 4) void event_raise(struct pending_event *pending, enum device_event_kind kind, const char *format, ...);
bool event_is_pending(const struct pending_event *pending, enum device_event_kind kind);
// The event's message is valid until the next one is raised.
struct device_event event_take(struct pending_event *pending);
