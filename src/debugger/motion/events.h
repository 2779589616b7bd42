// Decides which of the device's events are stops, and describes those.
#pragma once

#include "debugger/breakpoints/breakpoint.h"
#include "debugger/stop.h"
#include "device/device.h"

// Gives true if the event is a stop that the user should hear of, and then fills in `stop`.
bool on_device_event(struct debugger *debugger, const struct device_event *event, struct stop *stop);
// Makes the stop one at this breakpoint, on either side. A temporary breakpoint is deleted.
void report_breakpoint(struct debugger *debugger, struct breakpoint *breakpoint, struct stop *stop);
// Makes the stop one at the debugger's `hit`, and moves the focus to the thread that made it.
void report_hit(struct debugger *debugger, struct stop *stop);
// Counts the hits of the launch that is starting. If one of them stops it, a step to its first line begins.
void catch_launch_start(struct debugger *debugger);
