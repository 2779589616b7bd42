// A *visit* puts a past launch in the place of the present one. While it lasts, the device runs that launch and nothing
// else, and what inspect.h and the reports say of memory and of the stopped launch is about the past.
#pragma once

#include "device/device.h"
#include "device/timeline/past.h"

struct work;

// Gives the past that is being visited, or null. Only the functions here may move it.
struct past *device_past(const struct device *device);

// Takes over a past that is at a launch which can be entered, and starts that launch. Any other visit ends.
struct launch *device_visit(struct device *device, struct past *past);
// Goes on to a later launch. `is_faithful` says that the last one has run as it did the first time, so that its results
// can be used. After an error the visit can only be ended.
MUST_CHECK struct error *device_visit_later(struct device *device, size_t entry, bool is_faithful,
                                            const atomic_bool *interrupt, struct launch **launch);
void device_end_visit(struct device *device);

// Says that the debugger has changed the present launch, which from now on would not run the same way again. The reason
// is a constant, and completes "because ...".
void device_note_launch_changed(struct device *device, const char *reason);
// The same, if only the order of its warps has changed. A launch with no race then still gives the same values.
void device_note_launch_reordered(struct device *device, const char *reason);

// The rest is for device/ itself.

// The work of the launch that the debugger is in: the one that is being visited, or else the one that ran last.
struct work *device_current_work(const struct device *device);

// Does device_run's work. A launch that would go beyond what is known of it counts as finished there.
void visit_run(struct device *device, const struct launch_control *control, const struct launch *subject,
               struct device_event *event);
