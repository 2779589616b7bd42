// Listens for the program's processes to announce themselves, as protocol/attach.h describes.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "protocol/attach.h"

struct arrivals;

struct arrived {
    enum attach_reason reason;
    pid_t pid;
    int connection; // Closing it lets the process go on.
};

// Names its socket in the environment. `wake` is called from another thread. Gives null if it cannot listen.
struct arrivals *arrivals_open(void (*wake)(void *context), void *context);
void arrivals_close(struct arrivals *arrivals);
bool arrivals_take(struct arrivals *arrivals, struct arrived *arrived);
