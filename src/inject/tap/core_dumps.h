// Has the driver write a core dump when a kernel faults, which is all that can explain a fault in machine code.
//
// A driver that has written a dump lets the program go on, often as if nothing had happened. So the tap looks for the
// dump whenever the program may have waited for the GPU, and then gives it the error that it would have had. A process
// gets only one dump.
#pragma once

#include <stdbool.h>

enum { NO_DUMP = -1 };

// Whether this process is to have a dump, and has not had it yet.
bool dump_is_expected(void);

// Whether the driver has begun to write it, and it has not been taken. This makes a system call.
bool dump_is_waiting(void);

// The driver may give a fault's error a moment before it begins the dump. This waits for that, but only once.
void dump_await(void);

// Gives the descriptor of a dump that is waiting to just one caller, and NO_DUMP to any other.
int dump_take(void);
