// Words what the checkers suspect: races, unwritten values, misused barriers, and bad accesses that did not fault.
#pragma once

#include "device/findings.h"
#include "engine/stop.h"

struct work;

// Files every suspicion behind a LAUNCH_ALARMED. Gives the first that is news and moves the stop to its thread, or
// gives null if none is. Any others that are news become events of their own.
const struct finding *report_suspicions(struct work *work, struct launch_stop *stop);
