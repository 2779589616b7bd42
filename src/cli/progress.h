// The line on a terminal that says how far `warpstep check` has got. A timer pauses the running launch twice a second,
// so that the line can be redrawn. It is there only while a kernel runs, so the program's own output seldom meets it.
#pragma once

#include "device/device.h"

struct progress_line {
    bool is_enabled; // Standard error is a terminal.
    bool is_shown;
};

// There can be only one at a time, because it takes SIGALRM.
struct progress_line progress_line_start(void);
void progress_line_stop(const struct progress_line *line);

// The flag that the timer sets, which the device must be given to pause at.
const atomic_bool *progress_line_pause_flag(void);

// Call it after each event. It draws the line if the event is such a pause, and otherwise erases it.
void progress_line_update(struct progress_line *line, struct device *device, const struct device_event *event);
