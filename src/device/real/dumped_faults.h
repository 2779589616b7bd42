// Reads the core dump that the driver has written in a process, and asks the tap which launch it is about.
#pragma once

#include <stdbool.h>

struct real_gpu;

// The tap's request must be waiting, and `descriptor` is the program's. Gives whether a finding was filed.
bool explain_dumped_fault(struct real_gpu *real, int descriptor);
