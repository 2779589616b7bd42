// What happens when all the blocks of the engine's batch are waiting for something.
#pragma once

#include <stdbool.h>

struct launch_stop;
struct real_gpu;

// Gives whether the stop is one for the scheduler. It may have been turned into a fault. Otherwise the batch has grown.
bool waiting_note(struct real_gpu *real, struct launch_stop *stop);
