// Words the faults that stop a kernel: bad accesses, assertions, traps, deadlocks and the like.
#pragma once

#include "device/findings.h"
#include "engine/stop.h"

struct work;

// Files the fault that the work's launch has stopped at. Gives null if it is not the program's own doing.
const struct finding *report_fault(struct work *work, const struct launch_stop *stop);
