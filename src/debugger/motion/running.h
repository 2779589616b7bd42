// Runs the program forwards until something stops it, and begins and ends every motion, in either direction.
#pragma once

#include "debugger/stop.h"

struct debugger;

// The debugger's `step` and the host's say what is being stepped, if anything.
void run_until_stop(struct debugger *debugger, struct stop *stop);

// Clears the stop, frees what the last stop held, and tells the listener.
void begin_moving(struct debugger *debugger, struct stop *stop);
// Lists the frames of the new stop, selects one, completes the stop, and ends the motion.
void settle_at_stop(struct debugger *debugger, struct stop *stop);
// Only tells the listener. A motion that has come back to where it was ends with this alone.
void end_moving(struct debugger *debugger, const struct stop *stop);

// Drops what is known of the launch. It may not have ended, but only have given way to another.
void forget_launch(struct debugger *debugger);
// For a launch that has ended. This also deletes its watchpoints, and ends any step in it.
void leave_launch(struct debugger *debugger);
