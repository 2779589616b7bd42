// Turns the timelines of a run on and off while it is under way.
#pragma once

#include <stdbool.h>

struct device;
struct process;

// No past may be open. A process that is in the middle of a launch begins its timeline once that has ended.
void device_set_run_history(struct device *device, bool keeps);

// Begins the process's timeline if the device is to keep one, unless a launch is under way.
void timeline_begin_if_due(struct process *process);
