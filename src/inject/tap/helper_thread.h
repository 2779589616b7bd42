// The helper thread gives a debugger idle access: it reaches the GPU's memory while no launch is held and the program's
// own threads are stopped.
//
// It has a connection of its own, and takes no lock that a stopped thread may hold, except within the driver.
#pragma once

// Does nothing unless a debugger is in use, and starts only one thread. Returns once the device knows of it.
void helper_thread_start(void);
