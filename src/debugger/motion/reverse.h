// The motions that go back. search.h explains how the place to stop at is found.
#pragma once

#include "debugger/motion/motion.h"

MUST_CHECK struct error *go_back(struct debugger *debugger, enum motion motion, struct stop *stop);

// `origin` shares these two.

// Sets the debugger's `step` up for the motion, and begins moving.
void begin_going_back(struct debugger *debugger, enum motion motion, struct stop *stop);
// Makes a stop of wherever an interrupted search has left the launch.
void stop_search_interrupted(struct debugger *debugger, struct stop *stop);
// For a stop that is at a time, and not in any particular thread. The focus goes to the one that would run next.
void stop_at_time(struct debugger *debugger, uint64_t time);
