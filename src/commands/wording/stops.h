// Tells the user why the program has stopped, and where.
#pragma once

#include "debugger/motion/motion.h"
#include "debugger/stop.h"

struct interpreter;

// Also shows what a finished function returned, and the displays. `motion` is the one that led to the stop.
void print_stop(struct interpreter *interpreter, const struct stop *stop, enum motion motion);
